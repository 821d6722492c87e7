#pragma once

#include <string_view>

#include "base/lanes.hpp"

namespace rowhaul {

using UuidBytes = std::array<char, 16>;

/// In lower case, with its dashes.
inline bool is_canonical_uuid(std::string_view text) {
    if (text.size() != 36) return false;
    const auto marks = [&](auto test) {
        return marks_of(&text[0], test) | marks_of(&text[16], test) << 16 |
               marks_of(&text[20], test) << 20;
    };
    constexpr std::uint64_t dashes = 1 << 8 | 1 << 13 | 1 << 18 | 1 << 23;
    const auto is_hex = [](Lanes bytes) { return (bytes - '0' < 10) | (bytes - 'a' < 6); };
    return marks([](Lanes bytes) { return bytes == '-'; }) == dashes &&
           (marks(is_hex) | dashes) == (std::uint64_t{1} << 36) - 1;
}

/// Where each byte's two digits stand.
constexpr std::array<int, 16> uuid_places{0,  2,  4,  6,  9,  11, 14, 16,
                                          19, 21, 24, 26, 28, 30, 32, 34};

/// From one that has its dashes, in either case.
inline UuidBytes uuid_bytes(std::string_view text) {
    const auto nibble = [](char digit) { return (digit & 15) + 9 * (digit >> 6); };
    UuidBytes bytes{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < bytes.size(); ++i)
        bytes[i] =
            static_cast<char>(nibble(text[uuid_places[i]]) << 4 | nibble(text[uuid_places[i] + 1]));
    return bytes;
}

/// Appends the canonical form of 16 bytes.
inline void format_uuid(std::string_view bytes, Bytes& out) {
    char* const at = out.room(36);
    at[8] = at[13] = at[18] = at[23] = '-';
#pragma GCC unroll 16
    for (std::size_t i = 0; i < uuid_places.size(); ++i) {
        at[uuid_places[i]] = "0123456789abcdef"[bytes[i] >> 4 & 15];
        at[uuid_places[i] + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    out.end_at(at + 36);
}

}  // namespace rowhaul
