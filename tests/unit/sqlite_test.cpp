#include <sqlite3.h>

#include "base/handle.hpp"
#include "connectors/sqlite/storage.hpp"
#include "connectors/sqlite/types.hpp"
#include "data/convert.hpp"
#include "data/dynamic.hpp"
#include "support.hpp"

namespace rowhaul::test::sqlite_tests {
namespace {

using sqlite::Stored;

const Type dynamic = sqlite::declared_type("");
const Type text{.kind = Kind::text, .nul = true};
const Strings affinities{"", "TEXT", "NUMERIC", "INTEGER", "REAL"};

void bind(sqlite3_stmt* statement, const Stored& value) {
    const char* data = value.bytes.empty() ? "" : value.bytes.data();
    const auto size = static_cast<int>(value.bytes.size());
    switch (value.type) {
    case Stored::integer: sqlite3_bind_int64(statement, 1, value.as_integer); break;
    case Stored::real: sqlite3_bind_double(statement, 1, value.as_real); break;
    case Stored::text: sqlite3_bind_text(statement, 1, data, size, SQLITE_STATIC); break;
    default: sqlite3_bind_blob(statement, 1, data, size, SQLITE_STATIC);
    }
}

/// What a real column with this declaration makes of the value.
Values kept_by(const std::string& declaration, const Stored& value) {
    sqlite3* opened = nullptr;
    sqlite3_open(":memory:", &opened);
    const Handle<sqlite3, sqlite3_close> database(opened);
    const auto prepare = [&](const std::string& sql) {
        sqlite3_stmt* statement = nullptr;
        EXPECT_EQ(sqlite3_prepare_v2(opened, sql.c_str(), -1, &statement, nullptr), SQLITE_OK);
        return Handle<sqlite3_stmt, sqlite3_finalize>(statement);
    };
    sqlite3_step(prepare("CREATE TABLE t (v " + declaration + ")").get());
    const auto insert = prepare("INSERT INTO t VALUES (?)");
    bind(insert.get(), value);
    sqlite3_step(insert.get());
    const auto select = prepare("SELECT v FROM t");
    sqlite3_stmt* row = select.get();
    EXPECT_EQ(sqlite3_step(row), SQLITE_ROW);
    Values kept(dynamic);
    switch (const int type = sqlite3_column_type(row, 0)) {
    case SQLITE_NULL: kept.push_null(); break;
    case SQLITE_INTEGER:
        Dynamic::push_number(kept, Dynamic::integer, sqlite3_column_int64(row, 0));
        break;
    case SQLITE_FLOAT:
        Dynamic::push_number(kept, Dynamic::real, sqlite3_column_double(row, 0));
        break;
    default:
        const auto* data = static_cast<const char*>(sqlite3_column_blob(row, 0));
        Dynamic::push_bytes(kept, type == SQLITE_TEXT ? Dynamic::text : Dynamic::blob,
                            {data, data + sqlite3_column_bytes(row, 0)});
    }
    return kept;
}

/// Converts and stores the value as a load does. Nothing if it is refused.
std::optional<Values> loaded(const Type& from, Values value, const std::string& declaration) {
    const Type type = sqlite::stored_type(from, sqlite::declared_type(declaration));
    std::vector<Refusal> refusals;
    const Conversion conversion =
        ColumnConverter(from, type, true)
            .convert(std::make_shared<Values>(std::move(value)), 0, refusals);
    if (!refusals.empty()) return std::nullopt;
    Bytes scratch;
    const Stored stored = sqlite::storer_for(type)(type, *conversion.values, 0, scratch);
    if (stored.type == Stored::refused) return std::nullopt;
    return kept_by(declaration, stored);
}

/// As an SQL literal, or "refused".
std::string outcome(const Type& from, const std::string& form, const std::string& declaration) {
    const auto kept = loaded(from, values_of(from, {form}), declaration);
    return kept ? display_form(dynamic, *kept, 0) : "refused";
}

/// A new column must give the value back. Any other may refuse it, but not change it.
void expect_kept(const Type& type, const std::string& form) {
    const std::string own = sqlite::column_declaration(type);
    Strings declarations = affinities;
    declarations.push_back(own);
    for (const std::string& declaration : declarations) {
        auto kept = loaded(type, values_of(type, {form}), declaration);
        if (!kept && declaration != own) continue;
        ASSERT_TRUE(kept) << form << " is refused by " << own;
        const std::string read = converted(dynamic, type, std::move(*kept));
        EXPECT_EQ(read, form) << "in " << declaration;
    }
}

PROPERTY(SqliteStorage, KeepsIntegers) {
    expect_kept(integer_type(64), std::to_string(any_integer()));
}

PROPERTY(SqliteStorage, KeepsDoubles) {
    const Type type{.kind = Kind::float64};
    Values value(type);
    value.push(any_double() + 0.0);
    expect_kept(type, text_form(type, value, 0));
}

PROPERTY(SqliteStorage, KeepsDecimals) {
    const int precision = coin() ? between(1, 20) : between(1, 65);
    const Decimal number = any_decimal(precision, between(0, precision));
    expect_kept(decimal_type(precision, number.scale), number.text());
}

TEST(SqliteStorage, KeepsTheOtherKinds) {
    expect_kept({.kind = Kind::boolean}, "true");
    expect_kept({.kind = Kind::float32}, "-0.375");
    expect_kept(calendar_type(Kind::date), "0001-01-01");
    expect_kept(calendar_type(Kind::timestamp), "9999-12-31 23:59:59.999999");
    expect_kept(calendar_type(Kind::instant), "2020-10-25 01:30:00+00:00");
    expect_kept({.kind = Kind::time, .scale = 6}, "-838:59:59");
    expect_kept({.kind = Kind::binary}, "");
    expect_kept({.kind = Kind::binary}, "12\0\xff"s);
    expect_kept({.kind = Kind::uuid}, "12345678-1234-1234-1234-123456789e12");
    expect_kept({.kind = Kind::json}, "1.10");
    expect_kept({.kind = Kind::bits}, "0010");
    expect_kept(text, "");
    expect_kept(text, "a\0b"s);
}

/// Text stays as it is, becomes the number that it spells plainly, or is refused.
void expect_text_kept(const std::string& value) {
    for (const std::string& declaration : affinities) {
        const auto kept = loaded(text, values_of(text, {value}), declaration);
        if (!kept) {
            EXPECT_FALSE(declaration.empty() || declaration == "TEXT") << value;
            continue;
        }
        const Dynamic stored(kept->bytes(0));
        Bytes shown;
        if (stored.type == Dynamic::real) {
            format_float(stored.as_real(), true, shown);
        } else {
            shown.append(text_form(dynamic, *kept, 0));
        }
        EXPECT_EQ(shown.view(), value) << "in " << declaration;
    }
}

PROPERTY(SqliteStorage, KeepsTextThatLooksLikeANumber) {
    expect_text_kept(sequence_of({"0", "1", "25", ".", "-", "+", "e", " ", "\v", "x", "_"}, 4));
}

TEST(SqliteStorage, KeepsTextWithAHugeExponent) {
    expect_text_kept("1e400");
    expect_text_kept("12e3456789");
    expect_text_kept("1e-9999999");
}

TEST(SqliteStorage, KeepsTextWithANulAfterItsDigits) {
    expect_text_kept("12\0ab"s);
}

TEST(SqliteStorage, KnownCases) {
    const Type real{.kind = Kind::float64, .nan = true, .infinity = true, .negative_zero = true};
    const Type numeric{.kind = Kind::decimal, .nan = true, .infinity = true};
    EXPECT_EQ(outcome(integer_type(64), "9007199254740992", "REAL"), "9007199254740992.0");
    EXPECT_EQ(outcome(integer_type(64), "9007199254740993", "REAL"), "refused");
    EXPECT_EQ(outcome(real, "0.30000000000000004", "TEXT"), "'0.30000000000000004'");
    EXPECT_EQ(outcome({.kind = Kind::float32}, "0.1", "REAL"), "0.10000000149011612");
    EXPECT_EQ(outcome(real, "-Infinity", "REAL"), "-Infinity");
    EXPECT_EQ(outcome(real, "NaN", "REAL"), "refused");
    EXPECT_EQ(outcome(real, "-0", "REAL"), "refused");
    EXPECT_EQ(outcome(decimal_type(10, 2), "19.99", "DECIMAL(10,2)"), "19.99");
    EXPECT_EQ(outcome(decimal_type(10, 3), "1.005", "DECIMAL(10,2)"), "refused");
    EXPECT_EQ(outcome(numeric, "0.12345678901234567890", "NUMERIC"), "refused");
    EXPECT_EQ(outcome(numeric, "0.12345678901234567890", ""), "'0.12345678901234567890'");
    EXPECT_EQ(outcome(numeric, "NaN", "DECIMAL_TEXT"), "'NaN'");
    EXPECT_EQ(outcome(numeric, "NaN", "DECIMAL(10,2)"), "refused");
    EXPECT_EQ(outcome(text, "123", "INTEGER"), "123");
    EXPECT_EQ(outcome(text, "00123", "INTEGER"), "refused");
    EXPECT_EQ(outcome(text, "n/a", "INTEGER"), "'n/a'");
}

TEST(SqliteStorage, AColumnWithNoTypeKeepsEachClass) {
    for (const char* literal : {"1", "1.0", "-0.0", "inf", "'1'", "''", "x'31'", "x''"}) {
        EXPECT_EQ(loaded(dynamic, dynamic_values({literal}), "").value().raw(0),
                  dynamic_values({literal}).raw(0))
            << literal;
    }
}

TEST(SqliteTypes, HaveTheAffinityThatSqliteGivesThem) {
    for (const std::string& declaration : split(
             "|int|UNSIGNED BIG INT|varchar(3)|CLOB|blob|DOUBLE PRECISION|FLOAT|FLOATING POINT|"
             "DECIMAL(10,5)|DECIMAL_TEXT(30,2)|BOOLEAN|DATETIME|STRING|JSON_TEXT|CHARINT|BLOBREAL",
             '|')) {
        const auto class_of = [&](const Stored& value) {
            return Dynamic(kept_by(declaration, value).bytes(0)).type;
        };
        const auto of_text = class_of({.type = Stored::text, .bytes = "1"});
        const auto of_integer = class_of({.type = Stored::integer, .as_integer = 1});
        const sqlite::Affinity observed = of_integer == Dynamic::text   ? sqlite::text
                                          : of_integer == Dynamic::real ? sqlite::real
                                          : of_text == Dynamic::text    ? sqlite::none
                                                                        : sqlite::numeric;
        EXPECT_EQ(sqlite::declared_type(declaration).wire, observed) << declaration;
    }
}

}  // namespace
}  // namespace rowhaul::test::sqlite_tests
