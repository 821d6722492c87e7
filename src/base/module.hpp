#pragma once

#include <string_view>

namespace rowhaul {

/// Loads a shared object from the program's run path, for good, and returns one of its symbols.
/// `needed_by` starts the error: "DuckDB needs".
void* load_module(const char* file, const char* symbol, std::string_view needed_by);

}  // namespace rowhaul
