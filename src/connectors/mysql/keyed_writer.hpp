#pragma once

#include "connectors/mysql/dialect/dialect.hpp"
#include "connectors/mysql/link.hpp"
#include "sql/connection_parts.hpp"

namespace rowhaul::mysql {

std::shared_ptr<KeyedWriter> keyed_writer(Link& link, const MySqlDialect& dialect);

}  // namespace rowhaul::mysql
