#include "data/arrow/wide_integer.hpp"

#include <ranges>

namespace rowhaul::bridge {
namespace {

void multiply_add(Int256& number, std::uint64_t factor, std::uint64_t addend) {
    UInt128 carry = addend;
    for (std::uint64_t& word : number) {
        carry += UInt128{word} * factor;
        word = static_cast<std::uint64_t>(carry);
        carry >>= 64;
    }
}

void negate(Int256& number) {
    for (std::uint64_t& word : number) word = ~word;
    multiply_add(number, 1, 1);
}

int take_last_digit(Int256& number) {
    UInt128 rest = 0;
    for (std::uint64_t& word : number | std::views::reverse) {
        rest = rest << 64 | word;
        word = static_cast<std::uint64_t>(rest / 10);
        rest %= 10;
    }
    return static_cast<int>(rest);
}

}  // namespace

Int256 pack_wide(const Digits& digits, int scale) {
    Int256 units{};
    for (int power = digits.whole_digits() - 1; power >= -scale; --power)
        multiply_add(units, 10, digits.at(power));
    if (digits.negative) negate(units);
    return units;
}

void format_wide(Int256 units, int scale, Bytes& out) {
    const bool negative = units.back() >> 63 != 0;
    if (negative) negate(units);
    std::array<char, 80> text{};
    char* first = text.end();
    while (units != Int256{}) *--first = static_cast<char>('0' + take_last_digit(units));
    format_plain({negative, {first, text.end()}, {}, -scale}, std::max(scale, 0), out);
}

}  // namespace rowhaul::bridge
