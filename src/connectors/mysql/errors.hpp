#pragma once

#include <string>
#include <string_view>

#include "rowhaul/error.hpp"

namespace rowhaul::mysql {

Error make_error(unsigned code, std::string_view state, const std::string& message);
/// A warning that says nothing about values.
bool is_harmless(unsigned code);

}  // namespace rowhaul::mysql
