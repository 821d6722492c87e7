#pragma once

#include "plan/plan.hpp"
#include "sql/dialect.hpp"

namespace rowhaul {

/// Why such a row is refused.
constexpr auto spelt_otherwise =
    "the table has a row whose key differs from this one's only in what the target's collation "
    "ignores";

/// A query for the positions of the `staged` rows that the target would take for one of its own,
/// though the source would tell their keys apart. Nothing if there can be none. `condition`, unless
/// empty, chooses among the target's rows, as _t.
MaybeSql keys_spelt_otherwise(const Dialect& dialect, const TablePlan& table,
                              const std::string& staged, const std::string& condition = {});

}  // namespace rowhaul
