#pragma once

#include "connector/connection.hpp"

namespace rowhaul::postgres {

std::unique_ptr<Database> open(const std::string& address);

}  // namespace rowhaul::postgres
