#pragma once

#include <string>
#include <string_view>

#include "data/batch.hpp"

namespace rowhaul {

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
/// Loses nothing: decimals are strings, and bytes that are not text are {"hex": ...}.
std::string json_value(const Type& type, const Values& values, std::size_t row);

}  // namespace rowhaul
