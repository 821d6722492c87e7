#pragma once

#include "api/connector.hpp"

namespace rowhaul::postgres {

/// PostgreSQL.
extern const Connector connector;

}  // namespace rowhaul::postgres
