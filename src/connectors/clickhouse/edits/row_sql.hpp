#pragma once

#include "connectors/clickhouse/catalog.hpp"
#include "plan/plan.hpp"

// SQL about whole rows. A `rows` argument is what follows FROM, and may have a WHERE clause.

namespace rowhaul::clickhouse {

/// Equal for two rows only if these columns have the same types and bits, NULL included.
std::string row_hash(const Strings& columns);

/// The columns by which rows are matched.
struct RowKey {
    Strings columns;
    /// Then NULL matches NULL, and no index helps.
    bool is_hashed = false;

    /// One value, and the same as a list for SELECT or GROUP BY.
    std::string value() const {
        return is_hashed ? row_hash(columns) : "(" + name_list(columns) + ")";
    }
    std::string list() const { return is_hashed ? row_hash(columns) : name_list(columns); }
    /// A condition: one of the rows has this row's key.
    std::string is_in(const std::string& rows) const;
};

/// False too where the condition is NULL.
std::string is_not(const std::string& condition);
/// A condition for the rows that have not ended, which without such a column are all.
std::string has_not_ended(const std::string& end_column);
/// The columns of `rows`, but for as many of each set with one `key` as `others` has.
std::string rows_beyond(const Strings& columns, const RowKey& key, const std::string& rows,
                        const std::string& others);
/// The columns of the rows, with this time in the plan's `end_column`. A version that began at that
/// very time was never seen, and is left out. Fails if one began later.
std::string ended_rows(Link& link, const TablePlan& plan, const Strings& columns,
                       const std::string& rows, std::int64_t time);

}  // namespace rowhaul::clickhouse
