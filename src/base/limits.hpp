#pragma once

#include "base/units.hpp"

// What a file of any format may hold.

namespace rowhaul {

/// Room for a value of 100 MB in hex.
constexpr std::size_t longest_record = 256 * mebibyte;
/// More than any database takes.
constexpr std::size_t most_columns = 10'000;
constexpr int deepest_json = 500;

}  // namespace rowhaul
