#pragma once

#include "base/fail.hpp"

namespace rowhaul::duckdb {

/// An error of DuckDB's, whose message starts with its type.
Error error_from(std::string_view message);
bool is_out_of_memory(const Error& error);

}  // namespace rowhaul::duckdb
