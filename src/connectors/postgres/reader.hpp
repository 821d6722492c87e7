#pragma once

#include "connector/connection.hpp"
#include "postgres/link.hpp"

namespace rowhaul::postgres {

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Selection& selection,
                                    BatchLimits limits);

}  // namespace rowhaul::postgres
