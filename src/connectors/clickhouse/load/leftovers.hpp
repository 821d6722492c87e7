#pragma once

#include "connectors/clickhouse/load/load.hpp"

namespace rowhaul::clickhouse {

std::shared_ptr<ResumableTarget> resumable_part(TargetSession& target);

}  // namespace rowhaul::clickhouse
