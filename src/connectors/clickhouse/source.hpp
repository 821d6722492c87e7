#pragma once

#include "api/source.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

std::shared_ptr<SourceEndpoint> source_endpoint(std::shared_ptr<Server> server);

}  // namespace rowhaul::clickhouse
