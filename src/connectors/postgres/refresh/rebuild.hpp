#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"
#include "sql/connection_parts.hpp"

namespace rowhaul::postgres {

/// Both parts. Each proves, by the catalog, that a table ends with the definition that it had.
std::shared_ptr<TableSwapper> rebuilder(Connection& connection, Link& link);

}  // namespace rowhaul::postgres
