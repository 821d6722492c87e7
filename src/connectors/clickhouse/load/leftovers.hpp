#pragma once

#include "connectors/clickhouse/load/load.hpp"

namespace rowhaul::clickhouse {

/// A load holds it, so that its work tables are known to be in use.
TableName command_lock(const std::string& command);
std::shared_ptr<ResumableTarget> resumable_part(TargetSession& target);

}  // namespace rowhaul::clickhouse
