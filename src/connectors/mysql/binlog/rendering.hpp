#pragma once

#include "connectors/mysql/link.hpp"
#include "sql/dialect.hpp"

namespace rowhaul::mysql {

/// Has the server turn into UTF-8 text what only it can: other character sets, addresses, and
/// labels that its catalog garbles. Nothing if no row has such a label any more.
std::optional<Values> rendered(Link& link, const Dialect& dialect, const TableName& table,
                               const Column& column, Values logged);

/// See `ChangeSource::sort_keys`.
Strings sort_keys(Link& link, const Type& type, const Strings& texts);

}  // namespace rowhaul::mysql
