#pragma once

#include "connectors/duckdb/types.hpp"

namespace rowhaul::duckdb {

/// An expression that prints a value exactly, as PostgreSQL would. A nested one becomes JSON;
/// DuckDB's own `to_json` would round wide numbers.
std::string text_sql(const Type& type, const std::string& value);

}  // namespace rowhaul::duckdb
