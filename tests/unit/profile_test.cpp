#include "data/profile.hpp"

#include "connectors/mysql/dialect/types.hpp"
#include "connectors/postgres/types.hpp"
#include "connectors/sqlite/types.hpp"
#include "support.hpp"

namespace rowhaul::test::profile_tests {
namespace {

Type narrowed(const Type& declared, const Values& values) {
    Profile profile;
    profile.add(declared, values);
    return profile.narrowed(declared);
}

Type narrowed(const Type& declared, const Strings& texts) {
    return narrowed(declared, declared.kind == Kind::dynamic ? dynamic_values(texts)
                                                             : values_of(declared, texts));
}

/// The type of a new column in PostgreSQL.
std::string column_for(const Type& declared, const Strings& texts) {
    return postgres::column_type(narrowed(declared, texts)).native;
}

TEST(Profiles, ChooseTheTightestTypeForSqlitesValues) {
    const std::tuple<const char*, Strings, const char*> cases[] = {
        {"", {"NULL"}, "text"},
        {"", {"1", "NULL"}, "bigint"},
        {"", {"1", "x'00'"}, "bytea"},
        {"INTEGER", {"1", "'n/a'"}, "text"},
        {"INTEGER", {"1", "2.5"}, "double precision"},
        {"INTEGER", {"9007199254740993", "0.5"}, "numeric"},
        {"BOOLEAN", {"0", "1"}, "boolean"},
        {"BOOLEAN", {"0", "2"}, "bigint"},
        {"DECIMAL(4,2)", {"19.99", "5"}, "numeric(4,2)"},
        {"DECIMAL(4,2)", {"1.239", "123456"}, "numeric(9,3)"},
        {"DECIMAL(4,2)", {"0.30000000000000004"}, "double precision"},
        {"DECIMAL_TEXT", {"'12345678901234567890.5'"}, "numeric"},
        {"NUMERIC", {"25", "40"}, "numeric"},
        {"DECIMAL_TEXT", {"'007'"}, "text"},
        {"VARCHAR(3)", {"'éé€'"}, "varchar(3)"},
        {"VARCHAR(3)", {"'abcd'"}, "text"},
        {"DATE", {"'2020-02-29'"}, "date"},
        {"DATE", {"'2021-02-29'"}, "text"},
        {"DATE", {"'2020-02-29 12:00'"}, "timestamp"},
        {"DATETIME", {"1577966400"}, "bigint"},
        {"DATETIME", {"'2020-01-01 00:00Z'"}, "timestamptz"},
        {"DATETIME", {"'2020-01-01 00:00+02:00'"}, "text"},
        {"DATETIME", {"'2020-01-01 00:00Z'", "'2020-01-01 00:00'"}, "text"},
        {"TIMESTAMPTZ", {"'2020-01-01 00:00+02:00'"}, "timestamptz"},
        {"TIME", {"'24:00:00'"}, "time"},
        {"TIME", {"'-01:00'"}, "interval"},
        {"UUID", {"'01234567-89ab-cdef-0123-456789abcdef'"}, "uuid"},
        {"UUID", {"'01234567-89AB-CDEF-0123-456789ABCDEF'"}, "text"},
        {"JSON", {"'[1]'"}, "jsonb"},
        {"JSON", {R"('{"a":1,"a":2}')"}, "json"},
        {"JSON", {"'{broken'"}, "text"},
    };
    for (const auto& [declared, literals, column] : cases) {
        EXPECT_EQ(column_for(sqlite::declared_type(declared), literals), column)
            << declared << " holding " << join(literals, ", ");
    }
}

TEST(Profiles, NarrowTheServersTypes) {
    const auto my = [](const char* native) { return mysql::parse_type(native, {}).value(); };
    EXPECT_EQ(column_for(my("tinyint(1)"), {"0", "1", "NULL"}), "boolean");
    EXPECT_EQ(column_for(my("tinyint(1)"), {"0", "5"}), "smallint");
    EXPECT_EQ(column_for(my("bigint unsigned"), {"9223372036854775807"}), "bigint");
    EXPECT_EQ(column_for(my("bigint unsigned"), {"9223372036854775808"}), "numeric(20,0)");
    EXPECT_EQ(column_for(my("time"), {"00:00", "24:00"}), "time");
    EXPECT_EQ(column_for(my("time"), {"24:00:01"}), "interval");
    EXPECT_EQ(column_for(decimal_type(0, 0), {"1", "NaN"}), "text");
}

TEST(Profiles, LeaveADecimalAllTheRoomThatMySqlHas) {
    const auto in_mysql = [](const Type& declared, const Strings& texts) {
        return mysql::column_type(narrowed(declared, texts), {}).native;
    };
    EXPECT_EQ(in_mysql(decimal_type(0, 0), {"-120", "0.0250"}), "decimal(65,30)");
    EXPECT_EQ(in_mysql(decimal_type(0, 0), {"1e39", "0.5"}), "decimal(65,25)");
    EXPECT_EQ(in_mysql(decimal_type(0, 0), {"1e60", "1e-9"}), "longtext");
    EXPECT_EQ(in_mysql(decimal_type(38, 35), {"0", "1e-20"}), "decimal(65,30)");
}

TEST(Profiles, MeasureTextInCharactersAndBlobsInBytes) {
    const std::string euros = join(Strings(30, "€"), "");
    EXPECT_EQ(narrowed({.kind = Kind::text}, Strings{"a", euros}).max, 30);
    EXPECT_EQ(narrowed({.kind = Kind::binary}, Strings{"a", euros}).max, 90);
    const Type declared = sqlite::declared_type("VARCHAR(200)");
    EXPECT_EQ(narrowed(declared, Strings{"'" + euros + "'"}).max, 30);
    EXPECT_EQ(narrowed(declared, Strings{"'" + euros + "'", "x'00'"}).max, 90);
}

TEST(Profiles, NoticeOnlyTheZeroDate) {
    for (const Kind kind : {Kind::date, Kind::timestamp, Kind::instant}) {
        const Type type = calendar_type(kind);
        Profile profile;
        profile.add(type, values_of(type, {"1970-01-01", "NULL", "2020-00-15"}));
        EXPECT_FALSE(profile.has_zero_dates());
        profile.add(type, values_of(type, {"0000-00-00"}));
        EXPECT_TRUE(profile.has_zero_dates());
    }
}

Type any_declaration() {
    return sqlite::declared_type(
        any_of(split("|INTEGER|REAL|BOOLEAN|NUMERIC|DECIMAL(4,2)|DECIMAL(2,2)|DECIMAL_TEXT(30,10)|"
                     "VARCHAR(3)|BLOB|DATE|DATETIME|TIMESTAMPTZ|TIME|UUID|JSON",
                     '|')));
}

Strings any_literals() {
    static const std::vector<Strings> families{
        {"0", "1", "-1", "100", "9007199254740993", "-9223372036854775808"},
        {"0", "0.5", "19.99", "1.239", "0.30000000000000004", "1e23", "1e-30", "inf"},
        {"'1.50'", "'-12345678901234567890.123456789012'", "'007'", "'1e3'", "'NaN'", "7"},
        {"'2020-02-29'", "'2020-02-29T12:00:00.5'", "'2020-02-29 12:00Z'", "'0000-00-00'"},
        {"'2020-02-29 12:00+02'", "'9999-12-31 23:00-02'", "'0001-01-01'", "'infinity'"},
        {"'12:00'", "'-838:59:59'", "'999:00:00.000001'"},
        {"'[1]'", "'1e400'", R"('{"a":1,"a":2}')", R"('"\u0000"')"},
        {"''", "'éé€'", "'abcd'", "x''", "x'ff'", "NULL"}};
    const Strings usual = any_of(families);
    Strings literals(between(1, 4));
    for (std::string& each : literals) each = any_of(between(0, 5) == 5 ? any_of(families) : usual);
    return literals;
}

PROPERTY(Profiles, GiveANewColumnThatRefusesNoValue) {
    const Type declared = any_declaration();
    const Strings literals = any_literals();
    const Type type = narrowed(declared, literals);
    const Type in_mysql = mysql::column_type(type, {});
    for (const std::string& literal : literals) {
        for (const Type& column : {postgres::column_type(type), in_mysql}) {
            // MySQL has no type for an infinity.
            if (literal == "inf" && column.native == "double") continue;
            EXPECT_FALSE(is_refusal(converted(declared, column, dynamic_values({literal}))))
                << literal << " in " << declared.native << " as " << column.native;
        }
    }
}

PROPERTY(Profiles, MergeAsIfTakenInOnePass) {
    const Type declared = any_declaration();
    const Strings literals = any_literals();
    Profile merged;
    for (const std::string& literal : literals) {
        Profile part;
        part.add(declared, dynamic_values({literal}));
        merged.merge(part);
    }
    const auto input = [](const Type& type) {
        return std::array<std::int64_t, 7>{std::to_underlying(type.kind),
                                           type.min,
                                           type.max,
                                           type.precision,
                                           type.scale,
                                           type.length,
                                           type.json.depth};
    };
    const Type whole = narrowed(declared, literals);
    EXPECT_EQ(input(merged.narrowed(declared)), input(whole));
    EXPECT_TRUE(merged.narrowed(declared).json == whole.json);
}

}  // namespace
}  // namespace rowhaul::test::profile_tests
