#pragma once

#include "api/connector.hpp"

namespace rowhaul::odbc {

/// Any database that has an ODBC driver.
extern const Connector connector;

}  // namespace rowhaul::odbc
