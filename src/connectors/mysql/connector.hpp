#pragma once

#include "api/connector.hpp"

namespace rowhaul::mysql {

/// MySQL and MariaDB.
extern const Connector connector;

}  // namespace rowhaul::mysql
