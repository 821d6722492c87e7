#pragma once

#include "plan/plan.hpp"

namespace rowhaul {

/// The existing tables in an order that their foreign keys allow.
std::vector<Group> load_order(std::span<const TablePlan> tables);

}  // namespace rowhaul
