#pragma once

#include "connectors/odbc/dialect.hpp"

// The driver's catalog functions. ODBC fixes the columns of their results.

namespace rowhaul::odbc {

Rows list_tables(Link& link, const OdbcDialect& dialect, const std::string& schema);
Rows list_columns(Link& link, const OdbcDialect& dialect, const TableName& table);
Rows list_primary_key(Link& link, const OdbcDialect& dialect, const TableName& table);
Rows list_statistics(Link& link, const OdbcDialect& dialect, const TableName& table);
/// One of the tables has no name.
Rows list_foreign_keys(Link& link, const OdbcDialect& dialect, const TableName& parent,
                       const TableName& child);

}  // namespace rowhaul::odbc
