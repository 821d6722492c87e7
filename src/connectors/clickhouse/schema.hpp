#pragma once

#include "connectors/clickhouse/load/load.hpp"

namespace rowhaul::clickhouse {

std::shared_ptr<SchemaTarget> schema_part(TargetSession& target);

}  // namespace rowhaul::clickhouse
