#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "rowhaul/error.hpp"

namespace rowhaul::mysql {

Error make_error(unsigned code, std::string_view state, const std::string& message);
/// A warning that says nothing about values.
bool is_harmless(unsigned code);
/// Runs `step`. False if the user lacks a right for it.
bool is_allowed(const std::function<void()>& step);

}  // namespace rowhaul::mysql
