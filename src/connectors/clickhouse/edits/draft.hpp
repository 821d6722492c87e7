#pragma once

#include "connectors/clickhouse/edits/edit.hpp"

namespace rowhaul::clickhouse {

/// What keeps a reader from seeing a change to the table's rows all at once. Empty if nothing does.
std::string obstacle_to_exchange(Link& link, const StoredTable& stored, bool replaces_all);

/// An edit while it is being made. Nothing of it shows in the table. It drops its helper tables,
/// unless a journal has taken them over.
class Draft {
public:
    Draft(Link& link, StoredTable stored, RowKey key);
    /// For a new table. `definition` follows its name in CREATE TABLE.
    Draft(Link& link, const Table& table, std::string definition);
    Draft(const Draft&) = delete;
    ~Draft();

    const StoredTable& stored() const { return stored_; }
    Edit& edit() { return edit_; }
    const Edit& edit() const { return edit_; }
    /// What follows the name in CREATE TABLE for one whose parts the table can take.
    const std::string& definition() const { return definition_; }
    bool has(const std::string& role) const { return roles_.contains(role); }

    /// These three give a helper's name as SQL, and make it at first use.
    std::string fresh();
    std::string gone();
    std::string helper(const std::string& role, std::span<const Column> columns);
    /// Takes a table that was made by `definition` as `fresh`.
    void adopt(const TableName& table);
    void delete_fresh(const std::string& condition);
    /// All rows that the table has, or has got so far, go.
    void clear();

    /// A subquery with these columns of the rows that the table will have, and that meet the
    /// condition. `_rowhaul_is_fresh` tells those that it does not have yet.
    std::string rows(const Strings& columns, const std::string& condition) const;
    /// Without those that have a value in the column, if it is named.
    std::uint64_t count(const std::string& end_column) const;

    /// Does all that can be done unseen. Nothing if the table stays as it is.
    std::optional<Edit> finish();
    void hand_over() { roles_.clear(); }

private:
    void build_next();

    Link& link_;
    StoredTable stored_;
    std::string definition_;
    Edit edit_;
    std::set<std::string> roles_;
};

}  // namespace rowhaul::clickhouse
