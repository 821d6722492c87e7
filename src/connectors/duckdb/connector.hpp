#pragma once

#include "api/connector.hpp"

namespace rowhaul::duckdb {

extern const Connector connector;

}  // namespace rowhaul::duckdb
