#pragma once

#include "api/inventory.hpp"
#include "connectors/clickhouse/syntax.hpp"

namespace rowhaul::clickhouse {

/// A subquery for the databases whose tables the server itself holds.
constexpr auto own_databases =
    "(SELECT name FROM system.databases WHERE engine IN ('Atomic', 'Replicated', 'Shared', "
    "'Overlay'))";

/// A table as the server keeps it.
struct StoredTable {
    Table table;
    std::string uuid;
    std::string definition;
    std::string partition_key;
    /// The columns with which its ORDER BY begins.
    Strings order;
    /// All columns that are parts of it by themselves.
    Strings sorted_by;
    /// They have defaults, and are not stored.
    std::vector<Column> ephemeral;
    /// The materialized views that see its inserts.
    Strings views;

    const std::string& engine() const { return table.storage; }
    /// It is of the MergeTree family, and on this server alone.
    bool is_local_merge_tree() const;
    /// It is a ReplacingMergeTree(version, is_deleted).
    bool has_tombstones() const;
    /// For a word such as PROJECTION.
    bool has_clause(std::string_view keyword) const;
    /// The two have the same columns, engine and settings.
    bool is_built_as(const StoredTable& other) const;
    /// All but the aliases, and the materialized columns that must be computed anew when these are.
    std::vector<Column> kept_columns(Strings written = {}) const;
    /// Why its engine would merge rows that differ in this key. Empty if it would not.
    std::string obstacle_to_key(const Strings& key) const;
};

/// With the address's database, where it has none.
TableName in_full(const Link& link, const TableName& table);
/// A condition for system tables whose column of table names is `column`.
std::string is_table(const TableName& table, std::string_view column = "name");

/// SQL for a pattern that finds the name as a word, after what matches `before`.
std::string word_pattern(const std::string& before, const std::string& name);

Inventory list_tables(Link& link, const Strings& databases);
std::optional<StoredTable> find_table(Link& link, const TableName& name);
StoredTable stored_table(Link& link, const TableName& name);
/// The name of a view or a table that passes its inserts on to this one. Empty if there is none.
std::string feeder_of(Link& link, const TableName& name);
/// Empty if there is no such table.
std::string uuid_of(Link& link, const TableName& name);
/// Empty if there is no such database.
std::string database_engine(Link& link, const std::string& database);
/// MergeTree, or another of its family, as the database's replicas need it.
std::string engine_in(Link& link, const std::string& database, const std::string& engine);
/// Unless it is there.
void create_database(Link& link, const std::string& database);
/// Those of the database whose names start so.
Strings tables_starting(Link& link, const std::string& database, const std::string& start);
/// Returns once the server runs no other statement that has this text in it.
void await_statements(Link& link, const std::string& text);
std::vector<Column> query_columns(Link& link, const std::string& sql);

}  // namespace rowhaul::clickhouse
