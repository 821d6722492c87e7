#pragma once

#include "connector/connection.hpp"
#include "postgres/link.hpp"

namespace rowhaul::postgres {

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::postgres
