#pragma once

#include "connector/connection.hpp"

namespace rowhaul::sqlite {

std::unique_ptr<Database> open(const std::string& address);
std::shared_ptr<Connection> open_scratch();

}  // namespace rowhaul::sqlite
