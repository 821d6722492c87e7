#pragma once

#include "plan/plan.hpp"
#include "sql/dialect.hpp"

namespace rowhaul {

struct BrokenRule {
    /// A query for the positions of the staged rows that break it.
    std::string positions;
    Error reason;
};

/// Those rules of an existing table whose breakers one query can find for certain. `only_inserts`
/// says that no staged row is matched with one of the table's.
std::vector<BrokenRule> broken_rules(const Dialect& dialect, const TablePlan& plan,
                                     bool only_inserts);

}  // namespace rowhaul
