#pragma once

#include <string>
#include <string_view>

namespace rowhaul {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view without_byte_order_mark(std::string_view text);
bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
std::size_t count_characters(std::string_view utf8);
/// The longest run of whole characters at the start that fits both limits.
std::string_view utf8_prefix(std::string_view utf8, std::size_t max_bytes,
                             std::size_t max_characters = std::string_view::npos);
void append_utf8(std::string& text, char32_t code_point);

}  // namespace rowhaul
