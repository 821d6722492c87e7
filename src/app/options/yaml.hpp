#pragma once

#include "api/value.hpp"
#include "base/units.hpp"

namespace rowhaul::options {

constexpr std::size_t max_yaml_bytes = 4 * mebibyte;

/// One YAML document, with aliases and `<<` resolved. Throws `BadValue`, also for a repeated key
/// and past the limits of size and nesting. Messages never repeat a value.
Value parse_yaml(std::string_view text);

/// A word of the command line: YAML if it is `null`, quoted or in braces, and otherwise itself.
Value parse_yaml_word(std::string word);

}  // namespace rowhaul::options
