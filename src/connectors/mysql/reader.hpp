#pragma once

#include "connectors/mysql/dialect/types.hpp"
#include "connectors/mysql/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::mysql {

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits);
StatementResult open_statement(Link& link, const Dialect& dialect, const Server& server,
                               const BoundSql& bound, BatchLimits limits);
std::vector<Column> describe_query(Link& link, const Server& server, const BoundSql& bound);

}  // namespace rowhaul::mysql
