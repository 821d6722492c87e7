#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::postgres {

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::postgres
