#pragma once

#include "api/sync/change_target.hpp"
#include "connectors/clickhouse/load/load.hpp"

namespace rowhaul::clickhouse {

std::shared_ptr<SyncTarget> sync_part(TargetSession& target);

}  // namespace rowhaul::clickhouse
