#pragma once

#include "commands/sync/run.hpp"

namespace rowhaul {

/// Looks at both databases, and then either copies the tables that need it or follows the log.
/// Returns whether the goal is reached; if not, another attempt goes on from there.
bool attempt_sync(SyncRun& run, Run& attempt);
/// Removes all that the source and the target keep for the job's syncs.
void drop_syncs(SyncRun& run, Sessions& sessions);

}  // namespace rowhaul
