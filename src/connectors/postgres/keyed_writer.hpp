#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection_parts.hpp"

namespace rowhaul::postgres {

std::shared_ptr<KeyedWriter> keyed_writer(Link& link, const Dialect& dialect);

}  // namespace rowhaul::postgres
