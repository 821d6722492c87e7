#pragma once

#include <memory>
#include <string>

#include "connector/connection.hpp"

namespace rowhaul {

/// The connector for an address. A malformed address is a usage error.
std::unique_ptr<Database> open_database(const std::string& address);

}  // namespace rowhaul
