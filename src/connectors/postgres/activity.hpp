#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"

// What the server tells of transactions, ours and others'.

namespace rowhaul::postgres {

Activity activity(Link& link, const Dialect& dialect, std::span<const TableName> tables);
std::string transaction_token(Link& link);
std::optional<bool> committed(Link& link, const std::string& token);

}  // namespace rowhaul::postgres
