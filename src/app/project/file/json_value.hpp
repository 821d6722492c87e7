#pragma once

#include "api/value.hpp"

namespace rowhaul::project {

/// Numbers stay as they are spelt, and strings are `quoted`. Throws a usage error, also for a
/// repeated key and for nesting past 16 levels. Messages never repeat a value.
options::Value parse_json(std::string_view text);

}  // namespace rowhaul::project
