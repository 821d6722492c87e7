// Each fast path against the plain way of doing the same.
#include <charconv>

#include "base/format.hpp"
#include "base/utf8.hpp"
#include "connectors/mysql/codec.hpp"
#include "connectors/postgres/numeric.hpp"
#include "connectors/postgres/row_encoder.hpp"
#include "connectors/postgres/types.hpp"
#include "data/check.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/eight_digits.hpp"
#include "data/codecs/uuid.hpp"
#include "data/digest.hpp"
#include "data/screen.hpp"
#include "support.hpp"

namespace rowhaul::test::shortcut_tests {
namespace {

Decimal short_decimal() {
    const int precision = between(1, 16);
    return any_decimal(precision, between(0, precision));
}

PROPERTY(Shortcuts, EightDigitsAreThoseOfTheNumber) {
    const auto number = static_cast<std::uint64_t>(between(0, 99'999'999) >> between(0, 26));
    const std::uint64_t text = spread_digits(number) | ascii_zeros;
    EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(&text), 8),
              formatted("{:08}", number));
    EXPECT_EQ(gather_digits(text), number);
}

PROPERTY(Shortcuts, ShortDecimalsArePrintedAndSentAsLongOnes) {
    const Decimal number = short_decimal();
    Bytes text;
    format_decimal(number.units(), number.scale, text);
    EXPECT_EQ(text.view(), number.text());
    Bytes quick;
    Bytes plain;
    postgres::encode_numeric(number.units(), number.scale, quick);
    postgres::encode_numeric_from_text(number.text(), plain);
    EXPECT_EQ(to_hex(quick.view()), to_hex(plain.view()));
}

PROPERTY(Shortcuts, MySqlDecimalsIgnoreWhatFollowsThem) {
    const Decimal number = short_decimal();
    const std::string after = string_of("0123456789.-\xff", 0, 12);
    const std::vector<Type> types{decimal_type(20, number.scale), {.kind = Kind::binary}};
    const std::array fields{mysql::Field{246}, mysql::Field{253}};
    const std::string row = "\0\0"s + static_cast<char>(number.text().size()) + number.text() +
                            static_cast<char>(after.size()) + after;
    const std::vector<char> packet(row.begin(), row.end());
    std::vector<Values> out(types.begin(), types.end());
    mysql::RowDecoder(types, fields).decode({packet.data(), packet.size()}, out);
    EXPECT_TRUE(out[0].at<Int128>(0) == number.units()) << number.text();
}

PROPERTY(Shortcuts, DatesOfTenCharactersAreReadAsTimestampsAre) {
    const auto part = [](int length) { return string_of("0000111223589:/a ", length, length); };
    const std::string text = part(4) + "-" + part(2) + "-" + part(2);
    const auto timestamp = parse_timestamp(text);
    EXPECT_EQ(parse_date(text), timestamp.transform([](const ParsedTimestamp& parsed) {
        return split_timestamp(parsed.value).first;
    })) << text;
}

PROPERTY(Shortcuts, AClockOfEightCharactersIsReadFieldByField) {
    const auto part = [] { return string_of("0001223456969:/a ", 2, 2); };
    const std::string clock = part() + ":" + part() + ":" + part();
    // The third digit of the hours takes the general way.
    EXPECT_EQ(parse_time(clock), parse_time("0" + clock)) << clock;
}

PROPERTY(Shortcuts, AUuidIsItsHexadecimalDigits) {
    std::string bytes = any_bytes(16);
    bytes.resize(16, '\xA5');
    std::string plain = to_hex(bytes);
    for (const int place : {8, 13, 18, 23}) plain.insert(place, "-");
    Bytes text;
    format_uuid(bytes, text);
    EXPECT_EQ(text.view(), plain);
    EXPECT_TRUE(std::ranges::equal(uuid_bytes(upper(plain)), bytes));
    EXPECT_TRUE(is_canonical_uuid(plain));
    const auto place = between(0, 35);
    plain[place] = plain[place] == '-' ? '0' : any_of("-/:`gAF \xE1"s);
    EXPECT_FALSE(is_canonical_uuid(plain)) << plain;
}

PROPERTY(Shortcuts, AsciiAroundACharacterDoesNotChangeItsValidity) {
    const std::string middle =
        sequence_of({"é", "€", "😀", "\xC3", "\xA9", "\xED\xA0\x80", "a"}, 2);
    const std::string text =
        std::string(between(0, 70), 'x') + middle + std::string(between(0, 70), 'x');
    EXPECT_EQ(is_utf8(text), is_utf8(middle)) << text;
}

struct Sample {
    Type type;
    Strings texts;
};

Sample any_column(int rows) {
    const auto builtin = [](postgres::Wire wire, int modifier = -1) {
        return postgres::builtin_type(wire, modifier).value();
    };
    const Strings days{"2020-02-29", "0001-01-01", "9999-12-31", "+10000-01-01",
                       "infinity",   "-infinity",  "0000-00-00"};
    const std::vector<Sample> kinds{
        {builtin(postgres::int2), {"0", "-32768", "32767", "32768"}},
        {builtin(postgres::int4), {"7", "-2147483648", "-2147483649"}},
        {builtin(postgres::int8), {"1", "-9223372036854775808"}},
        {builtin(postgres::float8), {"0.1", "-0", "NaN"}},
        {builtin(postgres::date), days},
        {calendar_type(Kind::date), days},
        {calendar_type(Kind::timestamp), days},
        {builtin(postgres::timestamp), days},
        {builtin(postgres::numeric, (4 << 16 | 2) + 4), {"0", "99.99", "-99.99", "81.91", "NaN"}},
        {builtin(postgres::numeric, (30 << 16 | 2) + 4), {"1.5", "-184467440737095516.16"}},
        {builtin(postgres::varchar, 3 + 4), {"", "abc", "abcd", "äöü", "a\0"s}},
        {builtin(postgres::bpchar, 3 + 4), {"a", "a ", "a b"}},
        {builtin(postgres::text), {"", std::string(64, 'x'), std::string(65, 'y')}}};
    const Sample kind = any_of(kinds);
    Sample column{kind.type};
    while (std::ssize(column.texts) < rows)
        column.texts.push_back(between(0, 5) == 3 ? "NULL" : any_of(kind.texts));
    return column;
}

PROPERTY(Shortcuts, AColumnThatPlainlyFitsPassesEveryCheck) {
    auto [type, texts] = any_column(between(0, 3));
    const Values values = values_of(type, texts);
    if (type.kind == Kind::decimal && coin()) --type.precision;
    if (!plainly_fits(type, values)) return;
    for (std::size_t row = 0; row < values.size(); ++row)
        EXPECT_TRUE(values.is_null(row) || check_for(type)(type, values, row) == nullptr)
            << texts[row];
}

PROPERTY(Shortcuts, RowsForCopyAreTheirEncodedFields) {
    Batch batch{.rows = static_cast<std::size_t>(between(1, 4))};
    std::vector<Type> types;
    for (auto count = between(1, 5); count > 0;) {
        const auto [type, texts] = any_column(static_cast<int>(batch.rows));
        // Not a type of PostgreSQL's, or a value that a check would have refused.
        if (type.wire == 0 || std::ranges::contains(texts, "0000-00-00")) continue;
        types.push_back(type);
        batch.columns.push_back(std::make_shared<Values>(values_of(type, texts)));
        --count;
    }
    Bytes plain;
    for (std::size_t row = 0; row < batch.rows; ++row) {
        plain.put_big_endian(static_cast<std::int16_t>(types.size()));
        for (std::size_t i = 0; i < types.size(); ++i)
            batch[i].is_null(row) ? plain.put(-1)
                                  : postgres::encoder_for(types[i])(types[i], batch[i], row, plain);
    }
    Bytes quick;
    EXPECT_EQ(postgres::RowEncoder(types, 0).encode(batch, 0, quick, 1 << 20), batch.rows);
    EXPECT_EQ(to_hex(quick.view()), to_hex(plain.view()));
}

/// Ledgers and the cursors of files store these.
TEST(Shortcuts, HashesStayThoseThatAreStored) {
    const std::vector<Sample> columns{{{.kind = Kind::boolean}, {"true", "NULL"}},
                                      {calendar_type(Kind::date), {"1969-12-31", "2020-01-01"}},
                                      {integer_type(64), {"-1", "5"}},
                                      {decimal_type(30, 2), {"-1.50", "NULL"}},
                                      {{.kind = Kind::text}, {"", "text"}}};
    const Batch batch{
        collect(columns,
                [](const Sample& column) {
                    return std::make_shared<const Values>(values_of(column.type, column.texts));
                }),
        2};
    EXPECT_EQ(row_hashes(batch),
              (std::vector<std::uint64_t>{0x422ae0b90bd511a5, 0xc495518025216050}));
}

}  // namespace
}  // namespace rowhaul::test::shortcut_tests
