#pragma once

#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Fills the table's first stop with one INSERT ... SELECT, within the caller's transaction. If
/// that fails, the run starts over: only through the client can it tell which row is at fault.
void fill_in_database(Run& run, TableRun& table, Connection& target);

}  // namespace rowhaul
