#pragma once

#include <functional>

#include "connectors/duckdb/library.hpp"
#include "sql/select.hpp"

namespace rowhaul::duckdb {

/// The type that DuckDB expects for the only parameter of a statement. Nothing if it cannot tell.
using ExpectedType = std::function<std::optional<TypeId>(const std::string& sql)>;

/// The statement with literals for its parameters. A bound one would be rounded to the type of what
/// it is compared with, so a number is written as one, unless it stands where none is expected.
std::string with_literals(const BoundSql& bound, const ExpectedType& expected);

}  // namespace rowhaul::duckdb
