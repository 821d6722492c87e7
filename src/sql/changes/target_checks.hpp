#pragma once
#include "api/change_target.hpp"
#include "plan/plan.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Changes are applied as their net effect, table by table, so the target must not check or act on
/// each row as it comes. Names what would in this existing table, with the statement that removes
/// it. `owed_constraints` are those that `--finish` may have begun to add.
Strings target_problems(Connection& target, const SyncedSet& set, const SyncedTable& table,
                        bool owed_constraints);

}  // namespace rowhaul
