#pragma once

#include "commands/sync/run.hpp"
#include "commands/sync/table_set.hpp"

namespace rowhaul {

/// Applies the log up to the run's goal. False if it met something that calls for a new attempt.
bool follow_log(SyncRun& run, Run& attempt, ChangeSource& log, const SyncedSet& set,
                SyncState& state);
/// By the source's catalog, nothing has happened to the tables that the log leaves out.
bool fingerprints_hold(ChangeSource& log, const SyncState& state, const SyncedSet& set);

/// Puts a table whose changes this plan is for in the report.
void report_following(SyncRun& run, const TablePlan& table);

}  // namespace rowhaul
