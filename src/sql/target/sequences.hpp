#pragma once

#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"
#include "sql/connection.hpp"

// Keeps the target from giving out a number that the source has given out.

namespace rowhaul {

/// The target's table, with the source's next ids.
Table with_next_ids(const TablePlan& plan);
/// Moves the target's sequences that are no column's identity past the source's of the same names:
/// `all`, or those that the defaults of the run's tables name.
Statements sequence_moves(Run& run, Connection& target, bool all);

}  // namespace rowhaul
