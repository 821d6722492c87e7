#pragma once

#include "api/connector.hpp"

namespace rowhaul::clickhouse {

extern const Connector connector;

}  // namespace rowhaul::clickhouse
