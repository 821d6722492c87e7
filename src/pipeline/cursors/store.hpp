#pragma once

#include "pipeline/run.hpp"

namespace rowhaul {

/// Gives each table that needs one its stored cursor, and narrows it to the rows that may be new.
void open_cursors(Run& run);
/// Once the rows are read: the tables' new cursors, in place of those that no longer hold.
StateChanges cursor_changes(const Run& run);

}  // namespace rowhaul
