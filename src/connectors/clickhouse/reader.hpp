#pragma once

#include "api/scan.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

/// What selects a value of the column in the type in which it crosses.
std::string wire_value(const Column& column, const std::string& value);
/// `sql` selects a `wire_value` of each column.
std::unique_ptr<Reader> read_rows(Link& link, const std::string& sql,
                                  std::span<const Column> columns, BatchLimits limits = {});
Batch all_rows(Reader& reader, std::span<const Column> columns);
/// The columns of `rows`, which is what follows FROM.
std::unique_ptr<Reader> read_columns(Link& link, std::span<const Column> columns,
                                     const std::string& rows);

}  // namespace rowhaul::clickhouse
