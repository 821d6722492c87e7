#pragma once
#include "api/change_target.hpp"
#include "plan/plan.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Changes are applied as their net effect, table by table, so the target must not check or act on
/// each row as it comes. Names what would in the existing tables, with the statement that removes
/// it.
Strings target_problems(Connection& target, const SyncedSet& set,
                        const std::function<bool(const SyncedTable&)>& owes_constraints);

}  // namespace rowhaul
