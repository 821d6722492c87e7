#pragma once

#include "sql/query_connection.hpp"

namespace rowhaul {

Split find_split(QueryConnection& source, const Table& table, const Scan& rows,
                 const SplitRequest& request);

}  // namespace rowhaul
