#pragma once

#include <array>

#include "data/codecs/decimal.hpp"

namespace rowhaul::bridge {

/// In two's complement, with the lowest word first, as in Arrow's decimal256.
using Int256 = std::array<std::uint64_t, 4>;

/// The value times 10^scale. It must fit 76 digits at that scale.
Int256 pack_wide(const Digits& digits, int scale);
/// `units` divided by 10^scale, with no exponent.
void format_wide(Int256 units, int scale, Bytes& out);

}  // namespace rowhaul::bridge
