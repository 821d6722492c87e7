#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"

// Who writes to a source, for `ChangeSource::open_writes` and `ChangeSource::clients`.

namespace rowhaul::postgres {

Strings open_writes(Link& link, const Dialect& dialect, std::span<const TableName> tables);
Strings clients(Link& link);

}  // namespace rowhaul::postgres
