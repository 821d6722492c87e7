#pragma once

#include "sql/connection.hpp"

namespace rowhaul::sqlite {

/// A database on disk that has no name and ends with the connection.
std::shared_ptr<Connection> open_scratch();

}  // namespace rowhaul::sqlite
