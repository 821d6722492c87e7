#pragma once

#include "connector/connection.hpp"
#include "sqlite/link.hpp"

namespace rowhaul::sqlite {

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::sqlite
