#pragma once

#include "sql/connection.hpp"

namespace rowhaul {

Split find_split(Connection& source, const Table& table, const Scan& rows,
                 const SplitRequest& request);

}  // namespace rowhaul
