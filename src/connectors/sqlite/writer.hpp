#pragma once

#include "connectors/sqlite/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::sqlite {

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::sqlite
