#pragma once

#include "api/connector.hpp"

namespace rowhaul::http {

/// Posts rows as JSON to an API.
extern const Connector connector;

}  // namespace rowhaul::http
