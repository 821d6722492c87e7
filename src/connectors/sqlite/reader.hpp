#pragma once

#include "connectors/sqlite/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::sqlite {

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits);
StatementResult open_statement(Link& link, const BoundSql& bound, BatchLimits limits);

}  // namespace rowhaul::sqlite
