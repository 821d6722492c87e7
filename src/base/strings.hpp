#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rowhaul {

using Strings = std::vector<std::string>;

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// Letter case is ASCII's throughout, as in SQL keywords.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);
std::string_view without_padding(std::string_view text);
Strings split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// Every run of white space becomes one space.
std::string one_line(std::string_view text);
/// Surrounds with `quote` and doubles it inside. An object, so that a call never finds std::quoted.
inline constexpr struct Quoting {
    std::string operator()(std::string_view text, char quote) const;
} quoted;
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);
std::optional<std::int64_t> to_integer(std::string_view text);
std::uint64_t hash_of(std::string_view bytes);

/// `*` matches any run of bytes and `?` one character.
bool glob_matches(std::string_view pattern, std::string_view text);
/// " (did you mean X?)" if one of `names` is close to `typed`, else nothing.
std::string suggestion(std::string_view typed, const Strings& names);

template <class Range, class Render = std::identity>
std::string join(const Range& items, std::string_view separator, Render render = {}) {
    std::string joined;
    bool first = true;
    for (const auto& item : items) {
        if (!std::exchange(first, false)) joined += separator;
        joined += std::invoke(render, item);
    }
    return joined;
}

template <class Range, class Project>
auto collect(const Range& items, Project project) {
    std::vector<std::decay_t<decltype(std::invoke(project, *items.begin()))>> results;
    for (const auto& item : items) results.push_back(std::invoke(project, item));
    return results;
}

template <class T>
void extend(std::vector<T>& items, const std::vector<T>& more) {
    items.insert(items.end(), more.begin(), more.end());
}

inline bool one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
    return std::ranges::contains(choices, text);
}

}  // namespace rowhaul
