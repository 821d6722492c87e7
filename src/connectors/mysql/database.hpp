#pragma once

#include "connector/connection.hpp"

namespace rowhaul::mysql {

std::unique_ptr<Database> open(const std::string& address);

}  // namespace rowhaul::mysql
