#pragma once

#include "api/target.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

std::shared_ptr<TargetEndpoint> target_endpoint(std::shared_ptr<Server> server);

}  // namespace rowhaul::clickhouse
