#pragma once

#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Whether the target has most of a few rows from all over the source, unchanged. Call it outside a
/// transaction. Gives the table the split by which it found them.
bool is_mostly_unchanged(Run& run, TableRun& table, Connection& target);

}  // namespace rowhaul
