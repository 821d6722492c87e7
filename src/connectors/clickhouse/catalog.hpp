#pragma once

#include "api/inventory.hpp"
#include "connectors/clickhouse/syntax.hpp"

namespace rowhaul::clickhouse {

/// A table as the server keeps it.
struct StoredTable {
    Table table;
    std::string uuid;
    std::string definition;
    std::string partition_key;
    /// The columns with which its ORDER BY begins.
    Strings order;
    /// The materialized views that see its inserts.
    Strings views;

    const std::string& engine() const { return table.storage; }
    /// It is of the MergeTree family, and on this server alone.
    bool is_local_merge_tree() const;
    /// For a word such as PROJECTION.
    bool has_clause(std::string_view keyword) const;
    /// The two have the same columns, engine and settings.
    bool is_built_as(const StoredTable& other) const;
    /// All but the generated ones.
    std::vector<Column> insertable() const;
};

/// With the address's database, where it has none.
TableName in_full(const Link& link, const TableName& table);
/// A condition for system tables whose column of table names is `column`.
std::string is_table(const TableName& table, std::string_view column = "name");

Inventory list_tables(Link& link, const Strings& databases);
std::optional<StoredTable> find_table(Link& link, const TableName& name);
StoredTable stored_table(Link& link, const TableName& name);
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
