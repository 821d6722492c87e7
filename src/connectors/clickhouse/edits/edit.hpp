#pragma once

#include "connectors/clickhouse/edits/row_sql.hpp"

namespace rowhaul::clickhouse {

/// Tells whether anyone else has written to a table.
struct WriteMark {
    /// The highest number of a part or a mutation.
    std::int64_t number = 0;
    /// A hash of its definition and of which partitions have rows.
    std::string outline;
    /// It has something that a clone would lack, or is being written to.
    bool is_unsettled = false;
    /// Of one partition.
    std::int64_t most_parts = 0;

    bool holds_in(const WriteMark& later) const {
        return number == later.number && outline == later.outline && !later.is_unsettled;
    }
};

WriteMark write_mark(Link& link, const TableName& table);
/// The ids of those that have rows.
Strings partitions_of(Link& link, const TableName& table);
/// For each of them, runs "ALTER TABLE `table` `before` PARTITION ID '...' `after`".
void alter_partitions(Link& link, const std::string& table, const Strings& ids,
                      std::string_view before, const std::string& after);
/// The ids of the statements that are inserting into it.
Strings running_inserts(Link& link, const TableName& table);

/// What a commit does to one table. It rests on helper tables, whose names start with `prefix`:
/// `fresh` has the rows to add, `gone` the keys of those to delete, and `next` the whole outcome.
struct Edit {
    enum class Form { create, replace, change };

    TableName table;
    /// Empty for a table that is yet to be made.
    std::string uuid;
    std::string prefix;
    Form form = Form::change;
    /// Empty if there is no such table, so that the change is made in place.
    std::string next_uuid;
    /// The table's, when `next` was cloned from it.
    WriteMark mark;

    RowKey key;
    /// Rows go if their key is in `gone` and they meet `scope`, or if they meet `condition`.
    std::string scope = "1";
    std::string condition = "0";

    TableName helper(std::string_view role) const {
        return {table.schema, prefix + std::string(role)};
    }
    std::string helper_sql(std::string_view role) const { return qualified_name(helper(role)); }
    /// A condition for the rows that go. `gone` must be there.
    std::string goes() const;
};

/// Deletes the rows that meet the condition, and returns once they are gone.
void delete_where(Link& link, const StoredTable& like, const TableName& table,
                  const std::string& condition);
/// Deletes the rows that go, from the edit's table or from a clone of it.
void delete_gone(Link& link, const Edit& edit, const StoredTable& stored, const TableName& table);
void drop_helpers(Link& link, const std::string& database, const std::string& prefix);

}  // namespace rowhaul::clickhouse
