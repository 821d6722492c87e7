#pragma once

#include "connectors/clickhouse/connection.hpp"
#include "connectors/clickhouse/load/work_table.hpp"

namespace rowhaul::clickhouse {

/// The draft's helper with the identities of rows that the source no longer has.
constexpr auto absent_role = "absent";

/// Settles the work table's rows with the table's own, on the server, and puts the outcome in the
/// draft.
void merge(Run& run, Connection& target, WorkTable& work, Draft& draft);

}  // namespace rowhaul::clickhouse
