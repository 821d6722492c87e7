#pragma once

#include <cstdint>
#include <optional>

#include "data/type.hpp"

namespace rowhaul::postgres {

/// The OIDs of built-in types, as `Type::wire`. Zero marks a type that travels only as text.
enum Wire : std::uint32_t {
    boolean = 16,
    bytea = 17,
    one_byte_char = 18,
    name = 19,
    int8 = 20,
    int2 = 21,
    int4 = 23,
    text = 25,
    oid = 26,
    json = 114,
    float4 = 700,
    float8 = 701,
    money = 790,
    bpchar = 1042,
    varchar = 1043,
    date = 1082,
    time = 1083,
    timestamp = 1114,
    timestamptz = 1184,
    interval = 1186,
    bit = 1560,
    varbit = 1562,
    numeric = 1700,
    uuid = 2950,
    jsonb = 3802,
};

/// PostgreSQL counts from the year 2000.
constexpr std::int32_t epoch_days = 10'957;

/// The logical type of a built-in one, without its native name. Nothing if it has no counterpart.
std::optional<Type> builtin_type(std::uint32_t oid, int modifier);
/// Its elements travel as plain numbers, since each server spells money in its own way.
inline bool is_money_array(const Type& type) {
    return type.kind != Kind::opaque && type.element && type.element->wire == money;
}
/// An interval column, as it receives times.
Type interval_of_time();
/// The closest type that holds every value of another database's. Enumerations become text.
Type column_type(const Type& from);

}  // namespace rowhaul::postgres
