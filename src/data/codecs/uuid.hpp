#pragma once

#include <string_view>

#include "base/strings.hpp"

namespace rowhaul {

/// In lower case, with its dashes.
inline bool is_canonical_uuid(std::string_view text) {
    if (text.size() != 36) return false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool dash = i == 8 || i == 13 || i == 18 || i == 23;
        const char c = text[i];
        if (dash ? c != '-' : !is_digit(c) && (c < 'a' || c > 'f')) return false;
    }
    return true;
}

}  // namespace rowhaul
