#pragma once

#include "connectors/mysql/link.hpp"
#include "sql/connection.hpp"

// Who writes to a source, for `ChangeSource::open_writes` and `ChangeSource::clients`.

namespace rowhaul::mysql {

/// It changes the link's settings.
Strings open_writes(Link& link, Connection& source, std::span<const TableName> tables);
/// Those from before the link, which leaves out rowhaul's own.
Strings clients(Link& link);

}  // namespace rowhaul::mysql
