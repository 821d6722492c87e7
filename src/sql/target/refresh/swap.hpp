#pragma once

#include "pipeline/run.hpp"
#include "sql/connection.hpp"

// Route::swap fills a twin of the table, and puts that in its place.

namespace rowhaul {

/// The twin would end with just the rows and values that a merge leaves.
bool twin_equals_merge(const TablePlan& plan);
/// Within the load's transaction: keeps writers out, and counts what a merge would have.
void count_swapped_rows(TableRun& table, Connection& target);
/// Then, as late as can be. If someone could tell, the run starts over, plainly.
void swap_in(Run& run, TableRun& table, Connection& target);

}  // namespace rowhaul
