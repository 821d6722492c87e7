#include "connectors/postgres/types.hpp"

#include "base/format.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul::postgres {
namespace {

/// Length modifiers count a four-byte header.
constexpr int header = 4;

Type numeric_type(int modifier) {
    if (modifier < header) return {.kind = Kind::decimal, .nan = true, .infinity = true};
    // The scale is a signed number of eleven bits.
    Type type =
        decimal_type((modifier - header) >> 16, (((modifier - header) & 0x7ff) ^ 1024) - 1024);
    type.nan = true;
    return type;
}

Type calendar(Kind kind, int modifier) {
    constexpr std::int64_t first_day = -2'440'588;
    Type type = calendar_type(kind, modifier < 0 ? 6 : modifier);
    type.min = kind == Kind::date ? first_day : first_day * micros_per_day;
    type.max = kind == Kind::date ? 2'145'042'905 : beyond_count;
    type.infinity = true;
    return type;
}

std::optional<Type> logical_type(std::uint32_t type, int modifier) {
    const std::int64_t length = std::max(modifier - header, 0);
    switch (type) {
    case boolean: return Type{.kind = Kind::boolean};
    case int2: return integer_type(16);
    case int4: return integer_type(32);
    case int8: return integer_type(64);
    case oid: return integer_type(32, false);
    case float4: return float_type(Kind::float32);
    case float8: return float_type(Kind::float64);
    case numeric: return numeric_type(modifier);
    case money: return decimal_type(19, 2);
    case date: return calendar(Kind::date, 0);
    case time: return time_of_day_type(modifier < 0 ? 6 : modifier);
    case timestamp: return calendar(Kind::timestamp, modifier);
    case timestamptz: return calendar(Kind::instant, modifier);
    case bytea: return Type{.kind = Kind::binary};
    case text: return Type{.kind = Kind::text};
    case name: return Type{.kind = Kind::text, .length = 63};
    case varchar: return Type{.kind = Kind::text, .length = length};
    case bpchar: return Type{.kind = Kind::text, .length = length, .fixed = length > 0};
    case uuid: return Type{.kind = Kind::uuid};
    case json: return Type{.kind = Kind::json};
    case jsonb:
        return Type{.kind = Kind::json, .json = {.duplicate_keys = false, .odd_escapes = false}};
    case bit:
        return Type{.kind = Kind::bits, .length = std::max(modifier, 0), .fixed = modifier > 0};
    case varbit: return Type{.kind = Kind::bits, .length = std::max(modifier, 0)};
    default: return std::nullopt;
    }
}

Type make(Wire wire, std::string native, int modifier = -1) {
    return named(*builtin_type(wire, modifier), std::move(native));
}

Type integer_column(const Type& from) {
    const auto fits = [&](int bits) {
        return from.min >= integer_type(bits).min && from.max <= integer_type(bits).max;
    };
    return fits(16)   ? make(int2, "smallint")
           : fits(32) ? make(int4, "integer")
                      : make(int8, "bigint");
}

Type decimal_column(const Type& from) {
    if (from.precision == 0 || from.precision > 1000 || from.scale > from.precision ||
        from.flavour == Flavour::unbounded) {
        return make(numeric, "numeric");
    }
    return make(numeric, formatted("numeric({},{})", from.precision, from.scale),
                (from.precision << 16 | from.scale) + header);
}

}  // namespace

std::optional<Type> builtin_type(std::uint32_t oid, int modifier) {
    auto type = logical_type(oid, modifier);
    if (type) type->wire = oid;
    return type;
}

Type interval_of_time() {
    return {.kind = Kind::time, .native = "interval", .wire = interval, .scale = 6};
}

Type column_type(const Type& from) {
    constexpr std::int64_t longest_varchar = 10'485'760;
    const auto length = static_cast<int>(std::min(from.length, longest_varchar + 1));
    switch (from.kind) {
    case Kind::boolean: return make(boolean, "boolean");
    case Kind::integer: return integer_column(from);
    case Kind::float32: return make(float4, "real");
    case Kind::float64: return make(float8, "double precision");
    case Kind::decimal: return decimal_column(from);
    case Kind::date: return make(date, "date");
    case Kind::time:
        return from.min >= 0 && from.max <= micros_per_day ? make(time, "time")
                                                           : interval_of_time();
    case Kind::timestamp: return make(timestamp, "timestamp");
    case Kind::instant: return make(timestamptz, "timestamptz");
    case Kind::binary: return make(bytea, "bytea");
    case Kind::uuid: return make(uuid, "uuid");
    case Kind::json:
        return from.json.within(builtin_type(jsonb, -1)->json) ? make(jsonb, "jsonb")
                                                               : make(json, "json");
    case Kind::bits:
        return from.fixed ? make(bit, formatted("bit({})", length), length)
                          : make(varbit, "varbit");
    case Kind::text:
        if (length == 0 || length > longest_varchar) break;
        return make(varchar, formatted("varchar({})", length), length + header);
    default: break;
    }
    return make(text, "text");
}

}  // namespace rowhaul::postgres
