#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::postgres {

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits);
/// The scan's query may be any statement that gives its columns.
StatementResult open_statement(Link& link, const Dialect& dialect, Scan scan, BatchLimits limits);

}  // namespace rowhaul::postgres
