#pragma once

#include "connector/connection.hpp"

namespace rowhaul::sqlite {

std::unique_ptr<Database> open(const std::string& address);

}  // namespace rowhaul::sqlite
