#pragma once

#include <bit>
#include <cstdint>

// Eight decimal digits in one word, a byte each, the first in the lowest. Working on them together
// needs no branch on a number's length, which the processor could not foresee.

namespace rowhaul {

constexpr std::uint64_t eight_digits_limit = 100'000'000;
constexpr std::uint64_t ascii_zeros = 0x3030'3030'3030'3030;

/// Halves the number into lanes of four digits, then of two, then of one.
constexpr std::uint64_t spread_digits(std::uint64_t value) {
    std::uint64_t lanes = value / 10'000 | value % 10'000 << 32;
    const std::uint64_t hundreds = lanes * 10'486 >> 20 & 0x7F'0000'007F;
    lanes = hundreds | (lanes - hundreds * 100) << 16;
    const std::uint64_t tens = lanes * 103 >> 10 & 0xF'000F'000F'000F;
    return tens | (lanes - tens * 10) << 8;
}

/// The other way. Each byte may be a digit's value or its character.
constexpr std::uint64_t gather_digits(std::uint64_t digits) {
    digits &= 0x0F0F'0F0F'0F0F'0F0F;
    digits = (digits * 10 + (digits >> 8)) & 0xFF'00FF'00FF'00FF;
    digits = (digits * 100 + (digits >> 16)) & 0xFFFF'0000'FFFF;
    return (digits * 10'000 + (digits >> 32)) & 0xFFFF'FFFF;
}

/// Of spread digits; at most 7.
constexpr int leading_zero_digits(std::uint64_t digits) {
    return std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
}

}  // namespace rowhaul
