#pragma once

#include "base/strings.hpp"

// The text "1,5" beside the number 1.250 is also how a German spreadsheet writes 1.5 and 1250. An
// export that could be misread says that its numbers are standard by quoting one name of its header
// that needs no quotes, which other readers do not notice.

namespace rowhaul {

/// No writer has a reason to quote it.
inline bool is_plain_name(std::string_view name) {
    return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
        return c > 127 || c == '_' || std::isalnum(c) != 0;
    });
}

/// The place of the name that bears the mark: the last plain one.
inline std::optional<std::size_t> marked_name(const Strings& names) {
    const auto found = std::ranges::find_if(names.rbegin(), names.rend(), is_plain_name);
    if (found == names.rend() || names.size() < 2) return std::nullopt;
    return names.rend() - found - 1;
}

}  // namespace rowhaul
