#pragma once

#include "connectors/duckdb/transaction.hpp"
#include "sql/connection.hpp"

namespace rowhaul::duckdb {

std::unique_ptr<Writer> open_writer(Link& link, Transaction& transaction, const Dialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::duckdb
