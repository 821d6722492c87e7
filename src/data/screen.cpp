#include "data/screen.hpp"

#include "base/vectorised.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul {
namespace {

using Extremes = std::pair<std::int64_t, std::int64_t>;

template <class T>
[[gnu::always_inline]] inline Extremes extremes(std::string_view numbers) {
    T least = std::numeric_limits<T>::max();
    T most = std::numeric_limits<T>::min();
    for (std::size_t i = 0; i < numbers.size() / sizeof(T); ++i) {
        const T value = load<T>(numbers.data() + i * sizeof(T));
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return {least, most};
}

ROWHAUL_VECTORISED Extremes extremes_of(std::string_view numbers, std::size_t width) {
    return width == 4 ? extremes<std::int32_t>(numbers) : extremes<std::int64_t>(numbers);
}

/// Has the highest bit of any value's magnitude, or a higher one; all bits if one is past 64.
ROWHAUL_VECTORISED std::uint64_t magnitude_bits(std::string_view decimals) {
    std::int64_t bits = 0;
    std::int64_t overflows = 0;
    for (std::size_t i = 0; i < decimals.size() / 16; ++i) {
        const auto low = load<std::int64_t>(decimals.data() + i * 16);
        bits |= low ^ low >> 63;
        overflows |= load<std::int64_t>(decimals.data() + i * 16 + 8) ^ low >> 63;
    }
    return overflows == 0 ? bits : -1;
}

bool is_within(const Type& type, const Values& values) {
    const auto [least, most] = extremes_of(values.contents(), values.width());
    if (least < type.min || most > type.max) return false;
    if (type.kind == Kind::integer) return true;
    return type.kind == Kind::date
               ? least >= zero_date<std::int32_t> + irregular_days &&
                     most < plus_infinity<std::int32_t>
               : least >= zero_date<std::int64_t> + irregular_days * micros_per_day &&
                     most < beyond_count;
}

bool is_short_text(const Type& type, const Values& values) {
    if (!type.nul && values.contents().contains('\0')) return false;
    if (type.length == 0 && !type.fixed) return true;
    if (type.fixed && values.contents().contains(' ')) return false;
    return type.length == 0 || std::cmp_less_equal(values.longest(), type.length);
}

}  // namespace

bool plainly_fits(const Type& type, const Values& values) {
    switch (type.kind) {
    case Kind::integer: return type.flavour != Flavour::year && is_within(type, values);
    case Kind::date: return is_within(type, values);
    case Kind::timestamp:
    case Kind::instant: return type.scale == 6 && is_within(type, values);
    case Kind::decimal: {
        if (!is_packed_decimal(type) || type.flavour == Flavour::unsigned64) return false;
        const std::uint64_t bits = magnitude_bits(values.contents());
        return bits >> 63 == 0 && Int128{bits} + 1 < powers_of_ten[type.precision];
    }
    case Kind::text: return is_short_text(type, values);
    default: return false;
    }
}

}  // namespace rowhaul
