#pragma once

#include "plan/plan.hpp"
#include "sql/dialect.hpp"

namespace rowhaul {

/// What an INSERT ... SELECT selects for each written column, from the source's rows. Nothing
/// unless that is sure to fail, or to give just what reading and writing them would.
std::optional<Strings> select_in_database(const Dialect& dialect, const TablePlan& table);

}  // namespace rowhaul
