#pragma once

#include "connectors/odbc/dialect.hpp"

namespace rowhaul::odbc {

std::unique_ptr<Writer> open_writer(Link& link, const OdbcDialect& dialect,
                                    const Destination& destination);

}  // namespace rowhaul::odbc
