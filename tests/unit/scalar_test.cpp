#include <chrono>
#include <cmath>

#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/text_form.hpp"
#include "support.hpp"

namespace rowhaul::test::scalar_tests {
namespace {

template <class Format, class... Arguments>
std::string formatted(Format format, Arguments... arguments) {
    Bytes out;
    format(arguments..., out);
    return std::string(out.view());
}

template <class... Arguments>
std::string printed(const char* format, Arguments... arguments) {
    char text[512];
    return {text, text + std::snprintf(text, sizeof text, format, arguments...)};
}

/// The text form of what the text reads as, or the objection to it.
std::string reread(const Type& type, std::string_view text) {
    Values values(type);
    const ValueError value_error = parser_for(type)(type, text, values);
    EXPECT_EQ(values.size(), value_error == nullptr ? 1U : 0U) << text;
    return value_error == nullptr ? text_form(type, values, 0) : value_error;
}

PROPERTY(Decimals, PackAndPrintEveryDigit) {
    const Decimal number = any_decimal(38, between(0, 38));
    const std::string text = number.text();
    EXPECT_EQ(formatted(format_decimal, number.units(), number.scale), text);
    EXPECT_TRUE(pack(scan_number(text).value(), number.scale) == number.units()) << text;
}

PROPERTY(Decimals, AnExponentOnlyMovesThePoint) {
    const Decimal number = any_decimal(38, between(0, 38));
    const Decimal shifted{number.negative, number.digits, static_cast<int>(between(0, 50))};
    const std::string plain = number.text();
    const std::string text = shifted.text() + "e" + std::to_string(shifted.scale - number.scale);
    const Digits digits = scan_number(text).value();
    EXPECT_EQ(formatted(format_plain, digits, number.scale), plain) << text;
    EXPECT_TRUE(pack(digits, number.scale) == number.units()) << text;
    EXPECT_TRUE(digits.equals(scan_number(plain).value())) << text;
}

PROPERTY(Decimals, FitIfNoDigitIsLostAtEitherEnd) {
    const Decimal number = any_decimal(8, between(0, 8));
    const int precision = between(1, 8);
    const int scale = between(-3, 10);
    std::string units = number.digits + std::string(std::max(scale - number.scale, 0), '0');
    int excess = number.scale - scale;
    for (; excess > 0 && units.ends_with('0'); --excess) units.pop_back();
    const bool fits = number.digits.empty() || (excess <= 0 && std::ssize(units) <= precision);
    const std::string text = number.text();
    EXPECT_EQ(scan_number(text)->fits(precision, scale), fits) << text;
}

PROPERTY(Decimals, ScanAndCompareAsStringArithmeticDoes) {
    const std::string a = sequence_of({"0", "1", "10", ".", "-", "+", "e"}, 4);
    const std::string b = any_of(Strings{"0", "1", "-1", "10", ".1", "1e1", "101"});
    const auto digits = scan_number(a);
    ASSERT_EQ(digits.has_value(), canonical_number(a).has_value()) << a;
    if (!digits) return;
    EXPECT_EQ(digits->equals(*scan_number(b)), canonical_number(a) == canonical_number(b)) << a;
}

TEST(Decimals, AreNothingButDigits) {
    for (const char* bad : {" 1", "1 ", "0x1", "1,5", "1e", "NaN", "1e99999999999999999999"}) {
        EXPECT_FALSE(scan_number(bad)) << bad;
    }
}

PROPERTY(Decimals, OfFifteenDigitsAreFoundBehindTheirDouble) {
    const Decimal number = any_decimal(15, between(0, 15));
    const double value = std::stod(number.text());
    EXPECT_EQ(decimal_behind(value, number.scale), static_cast<std::int64_t>(number.units()));
    EXPECT_FALSE(decimal_behind(std::nextafter(value, INFINITY), number.scale)) << number.text();
}

TEST(Decimals, AreNotFoundBehindHugeDoubles) {
    for (const double value : {1e15, -1e300, HUGE_VAL, std::nan("")}) {
        EXPECT_FALSE(decimal_behind(value, 0)) << value;
    }
}

std::string iso_date(std::int64_t days) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const int year = static_cast<int>(date.year());
    return printed(year < 0 || year > 9999 ? "%+05d-%02u-%02u" : "%04d-%02u-%02u", year,
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string iso_time(std::int64_t micros) {
    const std::chrono::hh_mm_ss time{std::chrono::microseconds(micros)};
    std::string text =
        printed("%s%02ld:%02ld:%02ld.%06ld", time.is_negative() ? "-" : "", time.hours().count(),
                time.minutes().count(), time.seconds().count(), time.subseconds().count());
    text.erase(text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

TEST(Calendar, AgreesWithChronoOnEveryDayOfAnEra) {
    for (std::int32_t day = -750'000; day <= -750'000 + 146'097; ++day) {
        const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
        const CivilDate civil = civil_date(day);
        ASSERT_TRUE(date == std::chrono::year(civil.year) / civil.month / civil.day) << day;
        ASSERT_EQ(make_date(civil), day);
    }
}

PROPERTY(Calendar, WritesAndReadsAsChronoCounts) {
    const std::int64_t day = between(-12'000'000, 11'000'000);
    const std::int64_t time = between(0, micros_per_day - 1);
    const std::string text = iso_date(day) + " " + iso_time(time);
    EXPECT_EQ(formatted(format_date, day), iso_date(day));
    EXPECT_EQ(parse_date(iso_date(day)), day);
    EXPECT_EQ(formatted(format_timestamp, day * micros_per_day + time), text);
    EXPECT_EQ(parse_timestamp(text).value().value, day * micros_per_day + time);
}

PROPERTY(Calendar, EveryDatePostgresHasReadsBack) {
    const std::int32_t day = between(-2'440'588, 2'145'042'905);
    EXPECT_EQ(parse_date(formatted(format_date, day)), day);
}

PROPERTY(Calendar, TimesMayLieOutsideTheDay) {
    const std::int64_t time = any_integer() % (1000 * 3600 * micros_per_second);
    EXPECT_EQ(formatted(format_time, time), iso_time(time));
    EXPECT_EQ(parse_time(iso_time(time)), time);
}

PROPERTY(Calendar, DaysThatDoNotExistStayAsWritten) {
    const int year = coin() ? between(0, 99) * 100 : between(0, 9999);
    const int month = coin() ? 2 : between(0, 12);
    const int day = coin() ? between(28, 31) : between(0, 31);
    const std::string text = printed("%04d-%02d-%02d", year, month, day);
    const std::int32_t date = parse_date(text).value();
    const std::int64_t timestamp = parse_timestamp(text + " 23:59:59.999999").value().value;
    const bool exists = (std::chrono::year(year) / month / day).ok();
    EXPECT_NE(is_irregular(date), exists) << text;
    EXPECT_NE(is_irregular(timestamp), exists) << text;
    EXPECT_EQ(formatted(format_date, date), text);
    EXPECT_EQ(formatted(format_timestamp, timestamp), text + " 23:59:59.999999");
}

PROPERTY(Calendar, AnOffsetIsTakenOff) {
    const std::int64_t minutes = between(-1439, 1439);
    const char* format = coin() ? "1970-01-01T00:00%c%02ld:%02ld" : "1970-01-01 00:00 %c%02ld%02ld";
    const auto parsed = parse_timestamp(
        printed(format, minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60));
    EXPECT_EQ(parsed.value().value, -minutes * 60 * micros_per_second);
    EXPECT_EQ(parsed.value().offset_seconds, minutes * 60);
}

TEST(Calendar, HasTheZeroDateAndTheInfinities) {
    EXPECT_EQ(parse_date("0000-00-00"), zero_date<std::int32_t>);
    EXPECT_EQ(parse_timestamp("0000-00-00 00:00:00").value().value, zero_date<std::int64_t>);
    EXPECT_EQ(parse_date("-infinity"), INT32_MIN);
    EXPECT_EQ(formatted(format_date, INT32_MAX), "infinity");
    EXPECT_EQ(formatted(format_timestamp, INT64_MIN), "-infinity");
}

TEST(Calendar, RefusesWhatItWouldHaveToGuessOrRound) {
    for (const char* bad : {"",
                            "03/04/2025",
                            "20-01-01",
                            "2020-1-1",
                            "2020-13-01",
                            "2020-01-32",
                            "10000-01-01",
                            "+10000-02-30",
                            "2020-01-01 ",
                            "2020-01-01 24:00:00",
                            "2020-01-01 23:59:60",
                            "2020-01-01 00:00:00.",
                            "2020-01-01 00:00:00.0000001",
                            "2020-01-01 00:00:00 EST",
                            "2020-01-01 00:00:00+01:00:01",
                            "2020-00-15 00:00:00+01",
                            "2020-01-01 BC",
                            "+300000-01-01",
                            "-300000-01-01",
                            "-5870000-01-01"}) {
        EXPECT_FALSE(parse_timestamp(bad)) << bad;
    }
    for (const char* bad : {"-5870000-01-01", "+5874898-01-01", "2020-01-01 00:00"}) {
        EXPECT_FALSE(parse_date(bad)) << bad;
    }
    for (const char* bad : {"", "12", "1:00", "12:60", "12:00:00Z", "12:00:00.1234567"}) {
        EXPECT_FALSE(parse_time(bad)) << bad;
    }
    EXPECT_EQ(parse_time("00:00:00.123456000"), 123'456);
}

PROPERTY(TextForms, IntegersReadBack) {
    const std::string text = std::to_string(any_integer());
    EXPECT_EQ(reread(integer_type(64), text), text);
}

PROPERTY(TextForms, DoublesKeepEveryBit) {
    const double value = any_double();
    for (const bool plain : {false, true}) {
        const std::string text = formatted(format_float, value, plain);
        EXPECT_EQ(std::strtod(text.c_str(), nullptr), value) << text;
        EXPECT_FALSE(plain && text.contains('e')) << text;
        EXPECT_EQ(values_of({.kind = Kind::float64}, {text}).at<std::uint64_t>(0),
                  std::bit_cast<std::uint64_t>(value));
    }
}

PROPERTY(TextForms, FloatsKeepEveryBit) {
    const Type type{.kind = Kind::float32};
    const auto bits = static_cast<std::uint32_t>(between(0, 0x7F80'0000) | between(0, 1) << 31);
    Values value(type);
    value.push(bits);
    const std::string text = text_form(type, value, 0);
    EXPECT_EQ(std::bit_cast<std::uint32_t>(std::strtof(text.c_str(), nullptr)), bits) << text;
    EXPECT_EQ(values_of(type, {text}).at<std::uint32_t>(0), bits) << text;
}

TEST(TextForms, AreReadExactlyOrNotAtAll) {
    const Type integer = integer_type(64);
    const Type real{.kind = Kind::float64};
    const Type uuid{.kind = Kind::uuid};
    const std::tuple<Type, const char*, const char*> cases[] = {
        {{.kind = Kind::boolean}, "T", "true"},
        {{.kind = Kind::boolean}, "2", "it is neither true nor false"},
        {integer, "+1.20e2", "120"},
        {integer, "1.5", "it would be rounded"},
        {integer, "007", "its leading zeros would be lost"},
        {integer, "", "it is not a number"},
        {integer, "9223372036854775808", "it is out of range"},
        {integer, "-9223372036854775809", "it is out of range"},
        {integer, "1e999999", "it is out of range"},
        {real, "-0", "-0"},
        {real, "1e23", "1e+23"},
        {real, "5e-324", "5e-324"},
        {real, "NaN", "NaN"},
        {real, "-Infinity", "-Infinity"},
        {real, "inf", "it is not a number"},
        {real, "1e309", "it is out of range"},
        {real, "1e-400", "it is out of range"},
        {real, "0.10000000000000001", "it would be rounded"},
        {real, "1152921504606846976", "1152921504606846976"},
        {real, "1152921504606847000", "it would be rounded"},
        {{.kind = Kind::float32}, "123456790", "it would be rounded"},
        {decimal_type(5, 2), "-.5", "-0.50"},
        {decimal_type(5, 2), "-0.000", "0.00"},
        {decimal_type(5, 2), "1.005", "it would be rounded"},
        {decimal_type(5, 2), "1000", "it is out of range"},
        {decimal_type(5, 2), "Infinity", "it is out of range"},
        {decimal_type(0, 0), "1.500", "1.500"},
        {decimal_type(0, 0), "15e-4", "0.0015"},
        {decimal_type(65, 3), "1e2", "100.000"},
        {{.kind = Kind::date}, "2020-02-29T00:00:00Z", "2020-02-29"},
        {{.kind = Kind::date}, "2020-02-29 00:00:01", "its time of day would be lost"},
        {{.kind = Kind::instant}, "2020-01-01 00:30+01", "2019-12-31 23:30:00+00:00"},
        {uuid, "0123456789ABCDEF0123456789abcdef", "01234567-89ab-cdef-0123-456789abcdef"},
        {uuid, "-0123456789abcdef0123456789abcdef", "it is not a UUID"},
        {uuid, "01234567-89ab-cdef-0123-456789abcdeg", "it is not a UUID"},
        {{.kind = Kind::text}, "a\xff", "it is not valid UTF-8"},
        {{.kind = Kind::array}, "{\xff}", "it is not valid UTF-8"},
        {{.kind = Kind::array}, R"(["\ud800"])", "it is not valid UTF-8"},
    };
    for (const auto& [type, text, outcome] : cases) EXPECT_EQ(reread(type, text), outcome) << text;
}

TEST(TextForms, KeepRealsApartFromIntegers) {
    const Strings literals{"1", "1.0", "-0.0", "1e+300", "0.1"};
    EXPECT_EQ(texts_of({.kind = Kind::dynamic}, dynamic_values(literals)), literals);
}

TEST(TextForms, AreSafeToShow) {
    const Values values = dynamic_values(
        {"NULL", "5", "'5'", "'it's\n'", "'\xff'", "'" + std::string(79, 'a') + "é'"});
    Strings shown;
    for (std::size_t row = 0; row < values.size(); ++row) {
        shown.push_back(display_form({.kind = Kind::dynamic}, values, row));
    }
    EXPECT_EQ(shown, (Strings{"NULL", "5", "'5'", "'it''s\\x0a'", "0xff",
                              "'" + std::string(79, 'a') + "...'"}));
}

}  // namespace
}  // namespace rowhaul::test::scalar_tests
