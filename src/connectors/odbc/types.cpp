#include "connectors/odbc/types.hpp"

#include <sqlext.h>

#include "base/format.hpp"

namespace rowhaul::odbc {

Spelling::Spelling(const std::string& native, const SqlSyntax& syntax) {
    Strings words;
    bool negative = false;
    for (const Token& token : tokenize(native, syntax)) {
        if (token.depth == 0) {
            if (!token.is("(") && !token.is(")")) words.push_back(lower(token.text));
        } else if (token.type == Token::Type::number) {
            const std::int64_t number = std::min(to_integer(token.text).value_or(0), 1L << 30);
            numbers.push_back(negative ? -number : number);
        } else if (token.type == Token::Type::string) {
            labels.push_back(token.content(syntax));
        }
        negative = token.is("-");
    }
    name = join(words, " ");
    word = words.empty() ? "" : words[0];
}

Type standard_type(const Spelling& spelling) {
    const std::string& name = spelling.name;
    const auto is = [&](std::initializer_list<std::string_view> names) {
        return one_of(name, names);
    };
    if (is({"boolean", "bool"})) return {.kind = Kind::boolean};
    if (is({"smallint"})) return integer_type(16);
    if (is({"integer", "int"})) return integer_type(32);
    if (is({"bigint"})) return integer_type(64);
    if (is({"real"})) return {.kind = Kind::float32};
    if (is({"double precision", "double", "float"}))
        return {.kind = spelling.number(0, 53) <= 24 ? Kind::float32 : Kind::float64};
    if (is({"decimal", "numeric", "dec"})) {
        return decimal_type(static_cast<int>(spelling.number(0, 0)),
                            static_cast<int>(spelling.number(1, 0)));
    }
    if (is({"date"})) return calendar_type(Kind::date);
    if (is({"time", "time without time zone"})) return time_of_day_type(spelling.digits(6));
    if (is({"timestamp", "timestamp without time zone"}))
        return calendar_type(Kind::timestamp, spelling.digits(6));
    if (is({"char", "character", "nchar"})) return text_type(spelling.number(0, 1), true);
    if (is({"varchar", "character varying", "nvarchar"})) return text_type(spelling.number(0, 0));
    if (is({"text", "ntext", "clob", "nclob"})) return text_type();
    if (is({"binary"}))
        return {.kind = Kind::binary, .length = spelling.number(0, 1), .fixed = true};
    if (is({"varbinary"})) return {.kind = Kind::binary, .length = spelling.number(0, 0)};
    return {.kind = is({"blob"}) ? Kind::binary : Kind::other};
}

std::string standard_name(int sql_type) {
    switch (sql_type) {
    case SQL_BIT: return "boolean";
    case SQL_TINYINT:
    case SQL_SMALLINT: return "smallint";
    case SQL_INTEGER: return "integer";
    case SQL_BIGINT: return "bigint";
    case SQL_REAL: return "real";
    case SQL_FLOAT:
    case SQL_DOUBLE: return "double precision";
    case SQL_NUMERIC:
    case SQL_DECIMAL: return "decimal";
    case SQL_TYPE_DATE: return "date";
    case SQL_TYPE_TIME: return "time";
    case SQL_TYPE_TIMESTAMP: return "timestamp";
    case SQL_CHAR:
    case SQL_WCHAR: return "char";
    case SQL_VARCHAR:
    case SQL_WVARCHAR: return "varchar";
    case SQL_LONGVARCHAR:
    case SQL_WLONGVARCHAR: return "clob";
    case SQL_BINARY: return "binary";
    case SQL_VARBINARY: return "varbinary";
    case SQL_LONGVARBINARY: return "blob";
    default: return {};
    }
}

Type text_type(std::int64_t length, bool fixed) {
    return {.kind = Kind::text, .length = length, .fixed = fixed, .nul = true};
}

Type text_of_moments(const Type& meant) {
    return {.kind = Kind::dynamic, .element = std::make_shared<Type>(meant)};
}

Type meaning(const Type& type) {
    return type.kind == Kind::dynamic && type.element ? *type.element : type;
}

std::string decimal_spelling(std::string_view name, const Type& from, int most) {
    const Type plain = plain_decimal(widest_decimal(from, most, std::min(most / 2, 30)));
    if (from.precision == 0 || plain.precision > most) return {};
    return formatted("{}({},{})", name, plain.precision, plain.scale);
}

bool is_time_of_day(const Type& type) {
    return type.min >= 0 && type.max <= micros_per_day;
}

}  // namespace rowhaul::odbc
