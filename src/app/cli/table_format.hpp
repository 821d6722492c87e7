#pragma once

#include "api/format.hpp"

namespace rowhaul::cli {

/// Aligned columns for people. No value is cut, and none can move the cursor.
std::unique_ptr<Format> table_format();

}  // namespace rowhaul::cli
