#pragma once

#include "plan/plan.hpp"

namespace rowhaul {

/// `cyclic` is whether the table is in a cycle of foreign keys.
Route choose_route(const PlanInput& input, const TablePlan& table, bool cyclic);
/// Once it has its route: settles its `method`, and which columns travel undecoded.
void choose_method(const PlanInput& input, TablePlan& table);

}  // namespace rowhaul
