#pragma once

#include "formats/arrow/module_api.hpp"

namespace rowhaul::columnar {

/// Loads it on first use, since Arrow would double the program's start-up time and memory.
const RowhaulArrowModule& arrow_module();

}  // namespace rowhaul::columnar
