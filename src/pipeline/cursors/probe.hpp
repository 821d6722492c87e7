#pragma once

#include "pipeline/cursors/cursor.hpp"

namespace rowhaul {

/// Asks the source whether the earlier position can be trusted, and for what the next run will
/// compare. Each statement is a range or a few values of the cursor's column.
CursorEvidence probe_source(Source& source, const TablePlan& table, const Cursor& cursor,
                            BatchLimits limits);

}  // namespace rowhaul
