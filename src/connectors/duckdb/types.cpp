#include "connectors/duckdb/types.hpp"

#include <map>

#include "base/format.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul::duckdb {
namespace {

/// Without the earliest days, whose numbers stand for irregular dates here.
Type calendar(Kind kind, int scale = 6) {
    if (kind == Kind::date)
        return {.kind = kind,
                .min = zero_date<std::int32_t> + irregular_days,
                .max = plus_infinity<std::int32_t> - 1,
                .infinity = true};
    return {.kind = kind,
            .min = zero_date<std::int64_t> + irregular_days * micros_per_day,
            .max = beyond_count,
            .scale = scale,
            .infinity = true};
}

Type by_text(Type type) {
    type.wire = parsed;
    return type;
}

const std::map<std::string, Type, std::less<>>& plain_types() {
    constexpr std::int64_t last_nanosecond = plus_infinity<std::int64_t> / 1000;
    static const std::map<std::string, Type, std::less<>> types{
        {"BOOLEAN", {.kind = Kind::boolean}},
        {"TINYINT", integer_type(8)},
        {"SMALLINT", integer_type(16)},
        {"INTEGER", integer_type(32)},
        {"BIGINT", integer_type(64)},
        {"UTINYINT", integer_type(8, false)},
        {"USMALLINT", integer_type(16, false)},
        {"UINTEGER", integer_type(32, false)},
        {"UBIGINT", unsigned64_type()},
        // As unbounded, so that a sum of integers gets no column of 39 digits elsewhere.
        {"HUGEINT", by_text(decimal_type(0, 0))},
        {"UHUGEINT", by_text(decimal_type(0, 0))},
        {"BIGNUM", by_text(decimal_type(0, 0))},
        {"FLOAT", float_type(Kind::float32)},
        {"DOUBLE", float_type(Kind::float64)},
        {"DATE", calendar(Kind::date)},
        {"TIME", time_of_day_type()},
        {"TIMESTAMP", calendar(Kind::timestamp)},
        {"TIMESTAMP_S", calendar(Kind::timestamp, 0)},
        {"TIMESTAMP_MS", calendar(Kind::timestamp, 3)},
        {"TIMESTAMP_NS",
         {.kind = Kind::timestamp,
          .wire = nanoseconds,
          .min = -last_nanosecond,
          .max = last_nanosecond,
          .scale = 6,
          .infinity = true}},
        {"TIMESTAMP WITH TIME ZONE", calendar(Kind::instant)},
        {"INTERVAL", by_text({.kind = Kind::other, .flavour = Flavour::interval})},
        {"VARCHAR", {.kind = Kind::text, .nul = true}},
        {"\"NULL\"", {.kind = Kind::text}},
        {"BLOB", {.kind = Kind::binary}},
        {"BIT", by_text({.kind = Kind::bits})},
        {"UUID", {.kind = Kind::uuid}},
        {"JSON", by_text({.kind = Kind::json})},
        {"VARIANT", {.kind = Kind::other, .wire = unsupported}},
    };
    return types;
}

Type leaf_type(Tokens tokens) {
    const std::string native = text_of(tokens);
    if (const auto found = plain_types().find(native); found != plain_types().end())
        return named(found->second, native);
    if (!tokens[0].is_any({"ENUM", "DECIMAL"}))
        return {.kind = Kind::other, .native = native, .wire = parsed};
    const auto items =
        collect(list_items(tokens), [](Tokens item) { return item[0].content(sql_syntax); });
    if (tokens[0].is("ENUM")) return {.kind = Kind::enumeration, .native = native, .labels = items};
    return named(decimal_type(std::stoi(items.at(0)), std::stoi(items.at(1))), native);
}

Shape parse_shape(Tokens tokens) {
    using enum Shape::Form;
    if (tokens.back().is("]")) {
        const bool is_fixed = !tokens[tokens.size() - 2].is("[");
        return {.form = list,
                .members = {parse_shape(tokens.first(tokens.size() - (is_fixed ? 3 : 2)))},
                .length = is_fixed ? std::stoul(std::string(tokens[tokens.size() - 2].text)) : 0};
    }
    if (tokens[0].is("MAP"))
        return {.form = map, .members = collect(list_items(tokens), parse_shape)};
    if (!tokens[0].is_any({"STRUCT", "UNION"})) return {.leaf = leaf_type(tokens)};
    Shape shape{tokens[0].is("STRUCT") ? record : choice};
    for (const Tokens member : list_items(tokens)) {
        // The members of ROW(1, 2) have no names.
        if (member.size() == 1 || member[1].is_any({"(", "[", "WITH"}))
            return {.leaf = {.kind = Kind::other, .wire = unsupported}};
        shape.names.push_back(member[0].content(sql_syntax));
        shape.members.push_back(parse_shape(member.subspan(1)));
    }
    return shape;
}

bool is_supported(const Shape& shape) {
    if (shape.form == Shape::Form::map && shape.members[0].form != Shape::Form::leaf) return false;
    return shape.leaf.wire != unsupported && std::ranges::all_of(shape.members, is_supported);
}

std::string integer_spelling(const Type& from) {
    // Arithmetic keeps its operands' type, and would soon overflow a narrower one.
    const Type usual = integer_type(32);
    return usual.min <= from.min && from.max <= usual.max ? "INTEGER" : "BIGINT";
}

std::string decimal_spelling(const Type& from) {
    if (from.flavour == Flavour::unsigned64) return "UBIGINT";
    // Its values are not known yet. As text they would be compared wrongly, and without a word.
    if (from.precision == 0) return "DECIMAL(38,20)";
    const Type fitted = plain_decimal(widest_decimal(from, packed_decimal_digits, 9));
    return fitted.precision > packed_decimal_digits ? "VARCHAR" : upper(fitted.native);
}

std::string spelling_for(const Type& from) {
    switch (from.kind) {
    case Kind::boolean: return "BOOLEAN";
    case Kind::integer: return integer_spelling(from);
    case Kind::float32: return "FLOAT";
    case Kind::float64: return "DOUBLE";
    case Kind::decimal: return decimal_spelling(from);
    case Kind::date: return "DATE";
    case Kind::time: return from.min >= 0 && from.max <= micros_per_day ? "TIME" : "INTERVAL";
    case Kind::timestamp: return "TIMESTAMP";
    case Kind::instant: return "TIMESTAMP WITH TIME ZONE";
    case Kind::binary: return "BLOB";
    case Kind::uuid: return "UUID";
    case Kind::json:
        return from.json.odd_escapes && from.flavour != Flavour::composite ? "VARCHAR" : "JSON";
    // An ENUM could never be given another label.
    default: return "VARCHAR";
    }
}

}  // namespace

Shape shape_of(const std::string& native) {
    return parse_shape(tokenize(native, sql_syntax));
}

Type type_named(const std::string& native) {
    const Shape shape = shape_of(native);
    if (!is_supported(shape)) return {.kind = Kind::other, .native = native, .wire = unsupported};
    if (shape.form == Shape::Form::leaf) return shape.leaf;
    return {.kind = Kind::json, .flavour = Flavour::composite, .native = native, .wire = nested};
}

Type nanosecond_text() {
    return {.kind = Kind::other, .native = "TIMESTAMP_NS", .wire = parsed};
}

Type kept_values(Type column) {
    // DuckDB's compression takes the two zeros for one value.
    column.negative_zero = false;
    if (column.max == beyond_count) --column.max;
    // It would drop a fraction.
    if (column.kind == Kind::decimal && column.precision == 0) column.precision = 1'000'000;
    return column;
}

Type column_type(const Type& from) {
    return type_named(spelling_for(from));
}

}  // namespace rowhaul::duckdb
