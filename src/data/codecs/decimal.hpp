#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "data/type.hpp"

namespace rowhaul {

using Int128 = __int128;
using UInt128 = unsigned __int128;

/// A packed decimal's NaN: far outside 38 digits.
constexpr Int128 decimal_nan = static_cast<Int128>(UInt128{1} << 127);

constexpr auto powers_of_ten = [] {
    std::array<Int128, packed_decimal_digits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
}();

/// A finite number as written: sign, digits around the point, and a power of ten.
struct Digits {
    bool negative = false;
    std::string_view whole;
    std::string_view fraction;
    int exponent = 0;

    /// The digit worth 10^power.
    int at(int power) const {
        const auto place = static_cast<std::int64_t>(power) - exponent;
        if (place >= 0)
            return place < std::ssize(whole) ? whole[whole.size() - 1 - place] - '0' : 0;
        return -place <= std::ssize(fraction) ? fraction[-place - 1] - '0' : 0;
    }
    bool is_zero() const;
    /// The powers of the highest and lowest digits that are not 0. Not for zero.
    int highest() const;
    int lowest() const;
    /// Digits before the point and after it, leaving out zeros at either end.
    int whole_digits() const { return is_zero() ? 0 : std::max(highest() + 1, 0); }
    int fraction_digits() const { return is_zero() ? 0 : std::max(-lowest(), 0); }
    /// Digits after the point as written, zeros included.
    int written_scale() const { return std::max(static_cast<int>(fraction.size()) - exponent, 0); }
    bool fits(int precision, int scale) const;
    bool equals(const Digits& other) const;
};

std::optional<Digits> scan_number(std::string_view text);
/// The value times 10^scale. It must fit 38 digits at that scale.
Int128 pack(const Digits& digits, int scale);
/// With no exponent, and `scale` digits after the point.
void format_plain(const Digits& digits, int scale, Bytes& out);
void format_decimal(Int128 value, int scale, Bytes& out);
/// The number of at most 15 digits, times 10^scale, whose nearest double is `value`.
[[gnu::always_inline]] inline std::optional<std::int64_t> decimal_behind(double value, int scale) {
    if (scale < 0 || scale > 15) return std::nullopt;
    const auto factor = static_cast<double>(static_cast<std::int64_t>(powers_of_ten[scale]));
    const double scaled = value * factor;
    if (!(std::abs(scaled) < 1e15 - 0.5)) return std::nullopt;
    const auto units = static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled));
    // Both operands are exact, so the quotient is the double nearest to the decimal.
    if (static_cast<double>(units) / factor != value) return std::nullopt;
    return units;
}

}  // namespace rowhaul
