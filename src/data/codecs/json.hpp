#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "data/type.hpp"

namespace rowhaul {

/// What a JSON text needs of a column to come back unchanged; nothing if it is not JSON.
std::optional<JsonTraits> scan_json(std::string_view text);

/// What a column needs to hold the texts of both.
JsonTraits widest(const JsonTraits& a, const JsonTraits& b);

/// Takes the string at the start of `text`, which must be valid JSON, and returns its content.
std::string take_json_string(std::string_view& text);
/// Appends UTF-8 text as a JSON string, with the escapes that MySQL prints: a sync relies on that.
void write_json_string(std::string_view text, Bytes& out);
/// The same without the quotes.
void write_json_characters(std::string_view text, Bytes& out);

}  // namespace rowhaul
