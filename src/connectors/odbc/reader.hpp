#pragma once

#include "connectors/odbc/dialect.hpp"

namespace rowhaul::odbc {

/// If `page_key` names an integer column that is never NULL, rows are asked for in ranges of it.
std::unique_ptr<Reader> open_reader(Link& link, const OdbcDialect& dialect, Scan scan,
                                    BatchLimits limits, std::string page_key);

/// How many rows of the table a driver that buffers results is asked for at once.
std::uint64_t page_rows(const Table& table);

}  // namespace rowhaul::odbc
