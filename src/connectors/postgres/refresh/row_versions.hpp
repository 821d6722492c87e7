#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection_parts.hpp"

namespace rowhaul::postgres {

/// By each row's `xmin`.
std::shared_ptr<RowVersions> row_versions(Link& link, const Dialect& dialect);

}  // namespace rowhaul::postgres
