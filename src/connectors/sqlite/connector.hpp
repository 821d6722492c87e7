#pragma once

#include "api/connector.hpp"

namespace rowhaul::sqlite {

/// SQLite files.
extern const Connector connector;

}  // namespace rowhaul::sqlite
