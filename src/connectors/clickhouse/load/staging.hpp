#pragma once

#include "connectors/clickhouse/load/work_table.hpp"

namespace rowhaul::clickhouse {

/// Brings the source's rows into the work tables, beside those that an earlier run has left.
void stage_rows(Run& run, const std::shared_ptr<Server>& server, std::span<WorkTable* const> works);

}  // namespace rowhaul::clickhouse
