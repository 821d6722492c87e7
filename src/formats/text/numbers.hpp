#pragma once

#include <optional>
#include <string_view>

#include "data/codecs/decimal.hpp"

// Numbers as people write them.

namespace rowhaul::files {

struct PlainNumber {
    /// The digits without the mark.
    std::int64_t units;
    int whole_digits;
    int scale;
};

/// A text of 1 to 8 bytes as digits' values, with the last in the highest byte.
[[gnu::always_inline]] inline std::uint64_t right_aligned(std::string_view text) {
    const std::size_t size = text.size();
    const auto byte = [&](std::size_t at) {
        return std::uint64_t{static_cast<unsigned char>(text[at])} << 8 * at;
    };
    const std::uint64_t word = size >= 4 ? load<std::uint32_t>(text.data()) |
                                               std::uint64_t{load<std::uint32_t>(text.end() - 4)}
                                                   << 8 * (size - 4)
                                         : byte(0) | byte(size / 2) | byte(size - 1);
    return (word ^ 0x3030303030303030) << 8 * (8 - size);
}

/// With no loop, whose length the processor could not foresee. It takes 1 to 8 bytes, and no sign.
[[gnu::always_inline]] inline std::optional<PlainNumber> scan_short_number(std::string_view text,
                                                                           char mark) {
    std::uint64_t digits = right_aligned(text);
    const std::uint64_t others = (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
    auto whole = static_cast<int>(text.size());
    int scale = 0;
    if (others != 0) {
        const int place = std::countr_zero(others) / 8;
        scale = 7 - place;
        whole -= scale + 1;
        if ((others & (others - 1)) != 0 || whole == 0 || scale == 0 || text[whole] != mark)
            return std::nullopt;
        const std::uint64_t before_mark = (std::uint64_t{1} << 8 * place) - 1;
        digits = (digits & before_mark) << 8 | (digits & ~before_mark << 8);
    }
    if (text[0] == '0' && whole > 1) return std::nullopt;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    return PlainNumber{static_cast<std::uint32_t>(digits * 10'000 + (digits >> 32)), whole, scale};
}

/// Takes any length, and no sign.
std::optional<PlainNumber> scan_long_number(std::string_view text, char mark);

/// The usual case, quickly: up to 18 digits, with no padding, groups or exponent.
[[gnu::always_inline]] inline std::optional<PlainNumber> scan_plain_number(std::string_view text,
                                                                           char mark) {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    auto number = !text.empty() && text.size() <= 8 ? scan_short_number(text, mark)
                                                    : scan_long_number(text, mark);
    if (number && negative) number->units = -number->units;
    return number;
}

struct SpeltNumber {
    /// In the text form of numbers. It lies in the scratch space.
    std::string_view standard;
    bool has_mark = false;
    /// Its thousands are set apart.
    bool grouped = false;
};

/// Nothing unless `text` is a number where `mark` is the decimal mark: "-1.234,5", "1 234".
std::optional<SpeltNumber> respell_number(std::string_view text, char mark, Bytes& scratch);
/// "NaN", "Infinity" or "-Infinity" for any usual spelling of them; else empty.
std::string_view non_finite(std::string_view text);

}  // namespace rowhaul::files
