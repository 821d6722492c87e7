#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>

#include "base/strings.hpp"

namespace rowhaul {

/// The logical types, to and from which each database maps its own.
enum class Kind {
    boolean,
    integer,
    float32,
    float64,
    decimal,
    /// Days since 1970.
    date,
    /// Microseconds since midnight, possibly outside the day.
    time,
    /// Microseconds since 1970, as written.
    timestamp,
    /// Microseconds since 1970, UTC.
    instant,
    binary,
    text,
    uuid,
    json,
    /// Text of 0 and 1.
    bits,
    enumeration,
    /// Labels, separated by commas.
    set,
    /// An SQL array literal: {1,2}.
    array,
    /// The database's own text form of a type with no counterpart here.
    other,
    /// The database's own binary form, on its way to a column of the same type.
    opaque,
    /// Each value has a class of its own; `element` is what the declaration suggests.
    dynamic,
};

/// What sets a type apart from the others of its kind.
enum class Flavour {
    none,
    /// An integer that is often, not always, a boolean.
    flag,
    /// 0, or 1901 to 2155.
    year,
    /// A decimal from 0 to 2^64 - 1.
    unsigned64,
    /// JSON that stands for an array or a record of the source.
    composite,
    /// An enumeration whose labels the catalog may have garbled.
    unsure_labels,
    /// Dynamic values whose text must be valid UTF-8.
    utf8_only,
    /// A decimal that was declared without bounds. Its digits are only those that were seen.
    unbounded,
    /// A span of time, which the server would also make of a number.
    interval,
    /// Ranges of instants, whose bounds the server would read in its own zone.
    instant_range,
    /// One byte, to which the server would cut any text.
    one_byte,
    /// Bytes of a geometry: its SRID in four of them, and then WKB.
    geometry,
    /// The same as PostGIS has it, with the SRID after the WKB's type.
    extended_wkb,
};

/// What a JSON column may hold, and give back unchanged.
struct JsonTraits {
    int depth = std::numeric_limits<int>::max();
    /// Numbers that neither a 64-bit integer nor a double gives back.
    bool long_numbers = true;
    bool duplicate_keys = true;
    /// \u0000, or half a surrogate pair.
    bool odd_escapes = true;

    bool within(const JsonTraits& limit) const {
        return depth <= limit.depth && long_numbers <= limit.long_numbers &&
               duplicate_keys <= limit.duplicate_keys && odd_escapes <= limit.odd_escapes;
    }
    bool operator==(const JsonTraits&) const = default;
};

/// A set of values: those a source column may hold, or those a target column keeps exactly.
struct Type {
    Kind kind = Kind::text;
    Flavour flavour = Flavour::none;
    /// As the database spells it in DDL.
    std::string native;
    /// For a type that adds rules to another, that other's spelling.
    std::string base;
    /// The connector's own code for the type's wire format.
    std::uint32_t wire = 0;

    /// Bounds of integers, dates and times. Profiled text and bytes have their longest in `max`.
    std::int64_t min = std::numeric_limits<std::int64_t>::min();
    std::int64_t max = std::numeric_limits<std::int64_t>::max();
    /// Digits of a decimal, or of a float that rounds to them; 0 if unbounded.
    int precision = 0;
    /// Digits after the point, of numbers and of seconds.
    int scale = 0;
    /// Characters, bytes or bits; 0 if unbounded.
    std::int64_t length = 0;
    /// A limit on bytes that only the server checks; 0 if there is none.
    std::int64_t max_bytes = 0;
    /// Shorter values are padded to the length.
    bool fixed = false;

    /// NaN and the infinities, as far as the kind has them.
    bool nan = false;
    bool infinity = false;
    bool negative_zero = false;
    /// 0000-00-00 and 2020-00-15.
    bool irregular_dates = false;
    /// NUL within text.
    bool nul = false;
    /// The source does not vouch that its text is UTF-8.
    bool may_be_malformed = false;
    /// Empty text or bytes are stored as NULL.
    bool empty_is_null = false;
    /// There is money in it, whose `scale` is a setting of the server.
    bool has_money = false;
    /// For instants that are written: a value without a zone is refused, or else is in
    /// `assumed_zone`, which is empty for UTC.
    bool needs_zone = false;
    std::string assumed_zone;

    JsonTraits json;
    Strings labels;
    /// An enumeration may also hold '', which is none of its labels.
    bool may_be_blank = false;
    /// Those of the composites in it, in order: each one's name, and its type if that has limits.
    /// For a geometry, its shape; its SRID is then the `precision`.
    Strings attributes;
    std::string collation;
    std::shared_ptr<const Type> element;
    /// For text that a column takes apart by rules of its own: why it would not keep a value, or
    /// null.
    std::function<const char*(std::string_view text)> objection;
};

constexpr std::int64_t micros_per_second = 1'000'000;
constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;
/// The widest decimal that travels as a 128-bit integer. Wider ones travel as text.
constexpr int packed_decimal_digits = 38;

Type integer_type(int bits, bool is_signed = true);
Type decimal_type(int precision, int scale);
/// Named as standard SQL spells it.
Type named_decimal(int precision, int scale);
/// The narrowest decimal that holds a bounded one, with a scale from 0 to its precision.
Type plain_decimal(const Type& decimal);
/// For an unbounded decimal, one of `digits` that has up to `scale` after the point. Any other,
/// and one that needs more, stays as it is.
Type widest_decimal(const Type& decimal, int digits, int scale);
Type unsigned64_type();
/// With NaN, the infinities and negative zero.
Type float_type(Kind kind);
/// A date, timestamp or instant of the years 1 to 9999.
Type calendar_type(Kind kind, int scale = 6);
Type time_of_day_type(int scale = 6);
Type named(Type type, std::string native);

/// For an array, the type of its values at any depth. Any other type is its own.
const Type& innermost(const Type& type);

bool is_number(const Type& type);
inline bool is_float(const Type& type) {
    return type.kind == Kind::float32 || type.kind == Kind::float64;
}
bool is_calendar(const Type& type);
bool is_packed_decimal(const Type& type);
/// The values travel as UTF-8 text.
bool is_textual(const Type& type);

}  // namespace rowhaul
