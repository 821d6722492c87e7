#include <set>

#include "connectors/mysql/dialect/types.hpp"
#include "connectors/postgres/types.hpp"
#include "connectors/sqlite/types.hpp"
#include "data/convert.hpp"
#include "data/dynamic.hpp"
#include "support.hpp"

namespace rowhaul::test::convert_tests {
namespace {

Type my(const std::string& native) {
    return mysql::parse_type(native, {}).value();
}

Type pg(postgres::Wire wire, int modifier = -1) {
    return named(postgres::builtin_type(wire, modifier).value(),
                 "oid " + std::to_string(wire) + " modifier " + std::to_string(modifier));
}

Type array_of(const Type& element) {
    return {.kind = Kind::array,
            .native = element.native + "[]",
            .element = std::make_shared<Type>(element)};
}

const Type dynamic = sqlite::declared_type("");
const Type text = pg(postgres::text);

/// Every kind that is converted, in the variants that the databases have.
std::vector<Type> catalogue() {
    using enum postgres::Wire;
    std::vector<Type> types = collect(
        split("tinyint|int unsigned|bigint|bigint unsigned|year|float|float(7,2)|double(10,2)|"
              "double|decimal(5,2)|decimal(20,0)|decimal(38,2)|decimal(38,30)|decimal(50,2)|"
              "decimal(65,30)|date|time|time(6)|datetime|datetime(6)|timestamp(3)|binary(2)|"
              "varbinary(3)|blob|varchar(3)|char(3)|char(40)|text|json|bit(1)|bit(3)|bit(64)|"
              "enum('a','1')|enum('1','b')|set('a','b')|set('b','a')",
              '|'),
        my);
    for (const auto wire : {boolean, float4, float8, numeric, date, time, timestamp, timestamptz,
                            postgres::text, uuid, json, jsonb, varbit}) {
        types.push_back(pg(wire));
    }
    extend(types, {pg(numeric, (5 << 16 | 2) + 4), pg(numeric, (3 << 16 | 0x7fe) + 4),
                   array_of(pg(numeric)), array_of(my("decimal(5,2)")),
                   array_of(convert_tests::text), named({.kind = Kind::other}, "other"), dynamic});
    return types;
}

const Strings samples = split(
    "0|-0|1|-1|2|5|101|007|127|128|1900|2155|12300|16777217|123456790|123456792|4294967296|"
    "9007199254740993|1152921504606846976|1152921504606847000|9223372036854775807|"
    "-9223372036854775808|18446744073709551615|18446744073709551616|1e23|1e300|5e-324|0.1|1.5|"
    "-999.99|1.005|0.30000000000000004|0.000000000000000000000000000001|"
    "12345678901234567890123456789012|NaN|Infinity|-Infinity|true|2020-02-29|0001-01-01|"
    "-0043-03-15|+10000-01-01|infinity|-infinity|0000-00-00|2020-00-15|1969-12-31 23:59:59.999999|"
    "2020-02-29 12:00:00.5|2038-01-19 03:14:08|0000-00-00 12:00:00|24:00:00|-838:59:59|"
    "00:00:00.000001||a|a |a,b|b,a|éé€|abcd|a\0b|\xff|null|{\"a\":1,\"a\":2}|\"\\u0000\"|"
    "{1.5,NULL}|{1.005}|01234567-89ab-cdef-0123-456789abcdef|"s +
        std::string(64, '1'),
    '|');

/// The samples that a column of the type can hold.
Values samples_of(const Type& type) {
    if (type.kind == Kind::dynamic) {
        Strings literals{"x''", "x'ff'", "1.0"};
        for (const std::string& sample : samples) {
            literals.push_back("'" + sample + "'");
            if (canonical_number(sample)) literals.push_back(sample);
        }
        return dynamic_values(literals);
    }
    Values held(type);
    for (const std::string& sample : samples) {
        if (type.kind == Kind::array && !sample.starts_with('{')) continue;
        Values one(type);
        if (parser_for(type)(type, sample, one) != nullptr) continue;
        const ValueCheck check = check_for(type);
        if (check == nullptr || check(type, one, 0) == nullptr) held.push_from(one, 0);
    }
    return held;
}

std::string printed_exactly(double value) {
    char digits[1500];
    return {digits, digits + std::snprintf(digits, sizeof digits, "%.1100f", value)};
}

/// The spellings that stand for a value, with nothing in them that depends on its type.
std::set<std::string> meanings(const Type& type, const Values& values, std::size_t row,
                               const Type& other) {
    std::string form = text_form(type, values, row);
    if (type.kind == Kind::text && type.fixed) form = without_padding(form);
    if (form == "true" || form == "false") form = form == "true" ? "1" : "0";
    if (type.kind == Kind::set && other.kind == Kind::array) {
        const auto in_quotes = [](const std::string& label) { return '"' + label + '"'; };
        return {"{" + join(split(form, ','), ",", in_quotes) + "}"};
    }
    if (type.kind == Kind::uuid || other.kind == Kind::uuid) return {replace_all(form, "-", "")};
    for (const std::string_view suffix : {"+00:00", " 00:00:00"}) {
        if (form.ends_with(suffix)) form.resize(form.size() - suffix.size());
    }
    std::set<std::string> all{canonical_number(form).value_or(form)};
    if (type.kind == Kind::bits && (is_number(other) || other.kind == Kind::dynamic) &&
        !form.empty()) {
        if (is_number(other)) all.clear();
        all.insert(*canonical_number(std::to_string(std::stoull(form, nullptr, 2))));
    }
    if (!canonical_number(form)) return all;
    // A float stands for its shortest digits, and for its exact ones.
    const bool real =
        type.kind == Kind::dynamic && Dynamic(values.bytes(row)).type == Dynamic::real;
    if (type.kind == Kind::float32) {
        all.insert(*canonical_number(printed_exactly(values.at<float>(row))));
    } else if (type.kind == Kind::float64 || real) {
        all.insert(*canonical_number(printed_exactly(std::strtod(form.c_str(), nullptr))));
    }
    return all;
}

void expect_exact_or_refused(const Type& from, const std::shared_ptr<const Values>& in,
                             const Type& to) {
    std::vector<Refusal> refusals;
    const Conversion result = ColumnConverter(from, to, true).convert(in, 0, refusals);
    const Values& out = *result.values;
    ASSERT_EQ(out.size(), in->size());
    ASSERT_EQ(out.width(), width_of(to));
    const ValueCheck check = check_for(to);
    for (std::size_t row = 0; row < out.size(); ++row) {
        if (std::ranges::contains(refusals, row, &Refusal::row)) continue;
        const auto what = [&] {
            return display_form(from, *in, row) + " as " + from.native + " became " +
                   display_form(to, out, row) + " as " + to.native;
        };
        if (out.is_null(row)) {
            EXPECT_TRUE(text_form(from, *in, row).starts_with("0000-00-00") &&
                        std::ranges::contains(result.zero_date_rows, row))
                << what();
            continue;
        }
        EXPECT_TRUE(check == nullptr || check(to, out, row) == nullptr) << what();
        if (is_textual(from) && from.kind == to.kind && in->raw(row) == out.raw(row)) continue;
        const auto before = meanings(from, *in, row, to);
        const auto after = meanings(to, out, row, from);
        EXPECT_TRUE(std::ranges::find_first_of(before, after) != before.end()) << what();
    }
}

TEST(Converter, IsExactOrRefusesForEveryPairOfTypes) {
    const auto types = catalogue();
    for (const Type& from : types) {
        const auto values = std::make_shared<const Values>(samples_of(from));
        ASSERT_GT(values->size(), 0U) << from.native;
        for (const Type& to : types) {
            // Only values that are dynamic already are written as such.
            if (to.kind == Kind::dynamic && from.kind != Kind::dynamic) continue;
            if (convertible(from, to)) expect_exact_or_refused(from, values, to);
        }
    }
}

TEST(Converter, RefusesNothingThatTheTargetHolds) {
    const auto types = catalogue();
    for (const Type& narrow : types) {
        EXPECT_TRUE(holds(narrow, narrow)) << narrow.native;
        const auto values = std::make_shared<const Values>(samples_of(narrow));
        for (const Type& wide : types) {
            if (!holds(wide, narrow)) continue;
            std::vector<Refusal> refusals;
            ColumnConverter(narrow, wide, false).convert(values, 0, refusals);
            EXPECT_TRUE(refusals.empty()) << narrow.native << " into " << wide.native;
        }
    }
}

TEST(Converter, DoesNotTrustLabelsThatMayBeGarbled) {
    Type unsure = my("enum('?')");
    unsure.flavour = Flavour::unsure_labels;
    EXPECT_TRUE(is_refusal(converted(unsure, my("enum('?')"), values_of(unsure, {"😀"}))));
}

PROPERTY(Converter, TakesAnIntegerAsAFloatOnlyIfItIsOne) {
    const std::int64_t value = any_integer() / 1000 * any_of(std::array{1, 10, 1000});
    const std::string digits = std::to_string(value);
    const auto accepts = [&](const char* to) {
        return !is_refusal(converted(my("bigint"), my(to), values_of(my("bigint"), {digits})));
    };
    EXPECT_EQ(accepts("double"), static_cast<__int128>(static_cast<double>(value)) == value)
        << value;
    EXPECT_EQ(accepts("float"), static_cast<__int128>(static_cast<float>(value)) == value) << value;
}

PROPERTY(Converter, RescalesADecimalOnlyIfEveryDigitFits) {
    const int from_scale = between(0, 40);
    const Decimal number = any_decimal(between(1, 45), from_scale);
    const int length = std::max<int>(number.digits.size(), 1);
    const Type from = decimal_type(std::max(length, from_scale), from_scale);
    const int scale = std::max<int>(from_scale + between(-3, 3), 0);
    const Type to =
        decimal_type(std::max<int>({static_cast<int>(length + between(-3, 3)), scale, 1}), scale);
    Decimal expected{number.negative, number.digits, from_scale};
    for (; expected.scale < scale; ++expected.scale) expected.digits += '0';
    for (; expected.scale > scale && expected.digits.ends_with('0'); --expected.scale) {
        expected.digits.pop_back();
    }
    if (number.digits.empty()) expected = {false, "", scale};
    const bool fits = expected.scale == scale && std::ssize(expected.digits) <= to.precision;
    const std::string outcome = converted(from, to, values_of(from, {number.text()}));
    EXPECT_EQ(is_refusal(outcome) ? "refused" : outcome, fits ? expected.text() : "refused");
}

PROPERTY(Converter, GetsADoubleBackFromTextAndFromADecimal) {
    const Type real = my("double");
    Values value(real);
    value.push(any_double() + 0.0);
    const std::string original = text_form(real, value, 0);
    const Type middle = coin() ? text : pg(postgres::numeric);
    const std::string passed = converted(real, middle, std::move(value));
    EXPECT_EQ(converted(middle, real, values_of(middle, {passed})), original);
}

TEST(Converter, KnownCases) {
    using postgres::boolean, postgres::date, postgres::timestamp, postgres::timestamptz;
    const Type real = pg(postgres::float8);
    const Type json = pg(postgres::json);
    const std::tuple<Type, std::string, Type, std::string> cases[] = {
        {pg(boolean), "true", my("tinyint"), "1"},
        {my("tinyint(1)"), "5", pg(boolean), "refused: it is neither true nor false"},
        {my("bigint unsigned"), "18446744073709551615", my("bit(64)"), "not convertible"},
        {my("bigint unsigned"), "9223372036854775808", my("bigint"), "refused: it is out of range"},
        {my("bigint"), "-1", my("bigint unsigned"), "refused: it is out of range"},
        {my("int"), "1900", my("year"), "refused: it is out of range"},
        {my("int"), "5", my("bit(4)"), "0101"},
        {my("int"), "16", my("bit(4)"), "refused: it is too long"},
        {my("bit(64)"), std::string(64, '1'), my("bigint unsigned"), "18446744073709551615"},
        {my("bit(32)"), std::string(32, '1'), pg(postgres::uuid), "not convertible"},
        {my("blob"), "1", my("int"), "not convertible"},
        {my("float"), "0.1", real, "0.10000000149011612"},
        {real, "0.1", my("float"), "refused: it would be rounded"},
        {real, "1e300", my("float"), "refused: it is out of range"},
        {real, "0.1", my("decimal(5,2)"), "0.10"},
        {real, "1.005", my("double(10,2)"), "refused: it would be rounded"},
        {real, "NaN", my("double"), "refused: the type has no NaN"},
        {real, "-Infinity", pg(postgres::numeric), "-Infinity"},
        {real,
         "-0",
         {.kind = Kind::float64},
         "refused: the type would drop the sign of a negative zero"},
        {my("date"), "0000-00-00", pg(timestamp), "NULL"},
        {my("date"), "0000-00-00", my("timestamp"), "0000-00-00 00:00:00+00:00"},
        {my("date"), "2020-00-15", pg(date), "refused: there is no such day"},
        {my("datetime"), "2020-00-15", my("timestamp"), "refused: there is no such day"},
        {pg(date), "infinity", my("date"), "refused: the type has no infinity"},
        {pg(date), "+10000-01-01", my("datetime"), "refused: it is out of range"},
        {pg(timestamp), "1969-12-31 23:59:59.5", my("datetime(1)"), "1969-12-31 23:59:59.5"},
        {pg(timestamp), "1969-12-31 23:59:59.5", my("datetime"), "refused: it would be rounded"},
        {pg(timestamptz), "2020-01-01 02:00+02", my("datetime"), "2020-01-01 00:00:00"},
        {my("time"), "-00:00:01", pg(postgres::time), "refused: it is out of range"},
        {text, "00:00:00.5", my("time(9)"), "00:00:00.5"},
        {text, "éé€", my("varchar(3)"), "éé€"},
        {text, "abc ", my("varchar(3)"), "refused: it is too long"},
        {text, "a ", my("char(3)"), "refused: its trailing spaces would be lost"},
        {pg(postgres::bpchar, 9), "12   ", my("char(2)"), "12"},
        {pg(postgres::bpchar, 9), "12   ", my("int"), "12"},
        {my("text"), "a\0"s, text, "refused: it holds a NUL character"},
        {my("blob"), "\xff", text, "refused: it is not valid UTF-8"},
        {my("blob"), "a", my("binary(2)"), "refused: it would be padded"},
        {text, "A", my("enum('a')"), "refused: it is not one of the labels"},
        {text, "a,a", my("set('a')"), "refused: it is not a list of the labels, in their order"},
        {my("set('a','b')"), "", array_of(text), "{}"},
        {json, R"({"a":1,"a":2})", pg(postgres::jsonb),
         "refused: a repeated key in it would be lost"},
        {json, std::string(101, '[') + std::string(101, ']'), my("json"),
         "refused: it is nested too deeply"},
        {json, "[[1.5,null]]", array_of(my("decimal(5,2)")), "{{1.5,null}}"},
        {json, "[1.005]", array_of(my("decimal(5,2)")), "refused: it would be rounded"},
        {json, R"(["\u0000"])", array_of(text), "refused: it holds a NUL character"},
        {json, R"(["1"])", array_of(json), R"({"\"1\""})"},
        {json, R"([{"a":1,"a":2}])", array_of(pg(postgres::jsonb)),
         "refused: a repeated key in it would be lost"},
        {json, R"(["2020-01-01T02:00+02"])", array_of(pg(timestamp)),
         "refused: its offset would be lost"},
    };
    for (const auto& [from, value, to, outcome] : cases) {
        EXPECT_EQ(convertible(from, to) ? converted(from, to, values_of(from, {value}))
                                        : "not convertible",
                  outcome)
            << value << " as " << from.native << " into " << to.native;
    }
}

TEST(Converter, TakesABlobAsTextButNotAsANumber) {
    EXPECT_EQ(converted(dynamic, text, dynamic_values({"x'31'"})), "1");
    for (const char* to : {"int", "double", "decimal(65,0)", "bit(1)"}) {
        EXPECT_EQ(converted(dynamic, my(to), dynamic_values({"x'31'"})), "refused: it is a blob");
    }
}

TEST(Converter, NamesEachRefusedRowAndCountsZeroDates) {
    const auto values = std::make_shared<Values>(
        values_of(my("date"), {"2020-01-01", "NULL", "0000-00-00", "2020-00-15", "1970-01-01"}));
    for (const bool nullable : {true, false}) {
        std::vector<Refusal> refusals;
        const Conversion result =
            ColumnConverter(my("date"), pg(postgres::date), nullable).convert(values, 7, refusals);
        using Numbers = std::vector<std::size_t>;
        EXPECT_EQ(collect(refusals, &Refusal::row), (nullable ? Numbers{3} : Numbers{1, 2, 3}));
        EXPECT_EQ(refusals.at(0).column, 7U);
        EXPECT_EQ(result.zero_date_rows, Numbers{2});
        EXPECT_EQ(texts_of(my("date"), *result.values).back(), "1970-01-01");
    }
}

TEST(Converter, ConvertsTheTextOfADefault) {
    EXPECT_EQ(convert_text(pg(postgres::boolean), my("tinyint"), "true"), "1");
    EXPECT_FALSE(convert_text(my("int"), my("tinyint"), "128"));
    EXPECT_FALSE(convert_text(my("int"), my("int"), "many"));
    EXPECT_FALSE(convert_text(my("date"), pg(postgres::date), "0000-00-00"));
}

}  // namespace
}  // namespace rowhaul::test::convert_tests
