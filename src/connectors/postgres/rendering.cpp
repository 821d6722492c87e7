#include "postgres/rendering.hpp"

#include "core/format.hpp"
#include "postgres/dialect.hpp"
#include "postgres/types.hpp"

namespace rowhaul::postgres {

std::string select_item(const Dialect& dialect, const Column& column) {
    std::string value = dialect.quote(column.name);
    const Type& type = column.type;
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

std::string PostgresDialect::witness(const Column& column) const {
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

std::string PostgresDialect::checksum(std::span<const Column> columns) const {
    const auto item = [&](const Column& column) {
        // The binary form of these holds type ids, which differ between databases.
        const bool as_text = column.type.kind == Kind::array || column.type.kind == Kind::other;
        if (as_text || column.type.kind == Kind::enumeration) return quote(column.name) + "::text";
        return quote(column.name) + (column.type.base.empty() ? "" : "::" + column.type.base);
    };
    return formatted("sum(uuid_hash_extended(md5(record_send(ROW({})))::uuid, 0))",
                     join(columns, ", ", item));
}

}  // namespace rowhaul::postgres
