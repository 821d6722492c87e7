#pragma once

#include <format>
#include <string>

namespace rowhaul {

std::string formatted_from(std::string_view pattern, std::format_args values);

/// std::format, with its bulk compiled once. Compiled into each file, it doubles the build time.
template <class... Args>
std::string formatted(std::format_string<const Args&...> pattern, const Args&... values) {
    return formatted_from(pattern.get(), std::make_format_args(values...));
}

}  // namespace rowhaul
