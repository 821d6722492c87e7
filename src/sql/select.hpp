#pragma once

#include "api/source.hpp"
#include "sql/bound_sql.hpp"

namespace rowhaul {

std::string condition_of(const QuerySyntax& dialect, const KeyRange& range);
/// "FROM ... WHERE ...", with `after_table` between the two.
std::string from_and_where(const QuerySyntax& dialect, const Scan& scan,
                           std::string_view after_table = {});
/// The whole SELECT. `columns` has an expression for each of the table's.
BoundSql select_statement(const QuerySyntax& dialect, const Scan& scan, Strings columns);
BoundSql select_statement(const QuerySyntax& dialect, const Scan& scan);
/// Those of the request's `queries`.
std::vector<BoundSql> statements_of(const QuerySyntax& dialect, const SnapshotRequest& request);

}  // namespace rowhaul
