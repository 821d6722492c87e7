#pragma once

#include "connectors/duckdb/link.hpp"

namespace rowhaul::duckdb {

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits);
/// The statement gives each column as the carrier of its type.
std::unique_ptr<Reader> open_reader(Link& link, const BoundSql& bound, std::vector<Type> types,
                                    BatchLimits limits);

}  // namespace rowhaul::duckdb
