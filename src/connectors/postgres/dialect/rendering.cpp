#include "connectors/postgres/dialect/rendering.hpp"

#include "base/format.hpp"
#include "connectors/postgres/dialect/dialect.hpp"
#include "connectors/postgres/types.hpp"

namespace rowhaul::postgres {

namespace {

/// The server's own hash functions are the fastest, once what they ignore is made up for.
std::string hash_of_value(const Type& type, const std::string& value, std::size_t seed) {
    switch (type.kind == Kind::enumeration ? 0 : type.wire) {
    case boolean:
    case int2:
    case int4: return formatted("hashint4extended({}::int, {})", value, seed);
    case int8:
        return formatted("hashint8extended({0}, {1}) # hashint8extended({0} >> 32, {1} + 1)", value,
                         seed);
    case date:
        return formatted(
            "hashint4extended(CASE WHEN isfinite({0}) THEN {0} - date '2000-01-01' WHEN {0} > "
            "'epoch' THEN 2147483647 "
            "WHEN {0} < 'epoch' THEN -2147483647 END, {1})",
            value, seed);
    case timestamp:
    case timestamptz:
        // Their own hash folds them to 32 bits. In these years a double tells microseconds apart.
        return formatted(
            "CASE WHEN {0} BETWEEN '1800-01-01 00:00Z' AND '2200-01-01 00:00Z' THEN "
            "hashfloat8extended(date_part('epoch', {0}), {1}) ELSE "
            R"(hashtextextended(({0}{2})::text COLLATE "C", {1}) END)",
            value, seed, type.wire == timestamptz ? " AT TIME ZONE 'UTC'" : "");
    case uuid: return formatted("uuid_hash_extended({}, {})", value, seed);
    case bpchar:
        if (!type.fixed)
            return formatted(
                R"(hashtextextended(({0} || ' ' || octet_length({0})) COLLATE "C", {1}))", value,
                seed);
        return formatted(R"(hashbpcharextended({} COLLATE "C", {}))", value, seed);
    default: break;
    }
    return formatted(R"(hashtextextended({}::text COLLATE "C", {}))", value, seed);
}

}  // namespace

std::string select_item(const Dialect& dialect, const Column& column) {
    std::string value = dialect.quote(column.name);
    const Type& type = column.type;
    if (is_money_array(type)) value += "::numeric[]";
    if (type.kind == Kind::json && type.flavour == Flavour::composite) {
        if (!type.element) return formatted("to_json({})", value);
        // JSON has no place for an array's lower bounds, so such an array goes as its literal.
        return formatted(
            "CASE WHEN array_dims({0}) ~ '\\[(?!1:)' THEN to_json({0}::text) ELSE to_json({0}) END",
            value);
    }
    if (type.kind != Kind::other && type.kind != Kind::array) return value;
    // format() uses the type's own output; a cast to text may say more or less.
    return formatted("CASE WHEN num_nulls({0}) = 0 THEN format('%s', {0}) END", value);
}

std::string PostgresDialect::canonical_text_sql(const Column& column) const {
    const std::string name = quote(column.name);
    switch (column.type.kind) {
    case Kind::boolean: return name + "::bool::int::text";
    case Kind::float32: return name + "::float8::text";
    case Kind::instant: return formatted("({} AT TIME ZONE 'UTC')::text", name);
    case Kind::text:
    case Kind::binary:
    case Kind::array:
    case Kind::other: return select_item(*this, column);
    default:
        return select_item(*this, column) +
               (column.type.wire == money ? "::numeric::text" : "::text");
    }
}

MaybeSql PostgresDialect::row_hash(std::span<const Column> columns) const {
    Strings hashes;
    for (const Column& column : columns) {
        const std::size_t seed = 2 * hashes.size() + 2;
        hashes.push_back(formatted("coalesce({}, {})",
                                   hash_of_value(column.type, quote(column.name), seed),
                                   static_cast<std::int64_t>(hash_of(std::to_string(seed)))));
    }
    // Hashed once more, as the seed, so that values swapped between rows change the sum.
    return formatted("hashint4extended(0, {})", join(hashes, " # "));
}

}  // namespace rowhaul::postgres
