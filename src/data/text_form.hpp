#pragma once

#include <string>
#include <string_view>

#include "data/batch.hpp"

// Every type has one text form, and it loses nothing. A binary value's is its bytes.

namespace rowhaul {

/// Why a value cannot be kept exactly; null if it can.
using ValueError = const char*;
constexpr ValueError out_of_range = "it is out of range";
constexpr ValueError too_precise = "it would be rounded";

using Formatter = void (*)(const Type& type, const Values& values, std::size_t row, Bytes& out);
/// Pushes the value, unless it objects. Whether a column holds the value is for `check_for` to say.
using Parser = ValueError (*)(const Type& type, std::string_view text, Values& out);

Formatter formatter_for(const Type& type);
Parser parser_for(const Type& type);

std::string text_form(const Type& type, const Values& values, std::size_t row);
/// For a message: valid UTF-8, quoted unless a number, and cut if long.
std::string display_form(const Type& type, const Values& values, std::size_t row);

/// The shortest text that reads back as the same number. `plain` forbids an exponent.
void format_float(double value, bool plain, Bytes& out);
void format_integer(std::int64_t value, Bytes& out);

}  // namespace rowhaul
