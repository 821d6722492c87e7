#pragma once

#include "connectors/iceberg/load/staging.hpp"
#include "connectors/iceberg/table/key_index.hpp"

namespace rowhaul::iceberg {

/// Makes the staged rows the table's, as the plan's mode and rule say, and counts and rejects rows
/// on the way. `doomed` has an entry, by the plan's `identity`, for each of the table's rows that
/// is to go.
void merge(Run& run, TableRun& table, WorkingTable& target, const Staged& staged, KeyIndex& doomed);

}  // namespace rowhaul::iceberg
