#pragma once

#include "plan/plan.hpp"

namespace rowhaul {

/// `cyclic` is whether the table is in a cycle of foreign keys.
Route choose_route(const PlanInput& input, const TablePlan& table, bool cyclic);
/// Once it has its route: settles its `method`, and which columns travel undecoded.
void choose_method(const PlanInput& input, TablePlan& table);
/// Gives a staged table one of the routes that only a look at its rows can justify.
void reroute(const PlanInput& input, TablePlan& table, Route route);

}  // namespace rowhaul
