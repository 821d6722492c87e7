#pragma once

#include <string_view>

#include "data/codecs/decimal.hpp"

// The binary form of numeric: a count, a weight, a sign and a scale, then digits of base 10,000.

namespace rowhaul::postgres {

/// The value times 10^scale. It must fit 38 digits at that scale.
Int128 decode_numeric(std::string_view field, int scale);
void decode_numeric_as_text(std::string_view field, Bytes& out);
/// These two write the field's length first.
void encode_numeric(Int128 value, int scale, Bytes& out);
void encode_numeric_from_text(std::string_view text, Bytes& out);

/// It has at most four digits of base 10,000, at any scale.
inline bool is_small_numeric(Int128 value) {
    constexpr std::int64_t limit = 10'000'000'000'000;
    return value > -limit && value < limit;
}

/// As `encode_numeric`, with no branch. It needs room for 20 bytes, and returns the field's end.
inline char* store_small_numeric(char* at, std::int64_t value, int scale) {
    const std::uint64_t aligned =
        std::abs(value) * static_cast<std::uint64_t>(powers_of_ten[-scale & 3]);
    const auto pair = [](std::uint64_t half) { return half / 10'000 << 16 | half % 10'000; };
    const std::uint64_t groups = pair(aligned / 100'000'000) << 32 | pair(aligned % 100'000'000);
    const int leading = std::countl_zero(groups | 1) / 16;
    const int count = std::max(4 - leading - std::countr_zero(groups) / 16, 0);
    const int weight = count == 0 ? 0 : 3 - leading - (scale + 3) / 4;
    const std::uint64_t header = std::uint64_t{static_cast<std::uint16_t>(count)} << 48 |
                                 std::uint64_t{static_cast<std::uint16_t>(weight)} << 32 |
                                 (value < 0 ? 0x4000'0000U : 0U) |
                                 static_cast<std::uint16_t>(scale);
    store(at, std::byteswap(8 + 2 * count));
    store(at + 4, std::byteswap(header));
    store(at + 12, std::byteswap(groups << 16 * leading));
    return at + 12 + 2 * count;
}

}  // namespace rowhaul::postgres
