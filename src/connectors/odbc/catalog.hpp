#pragma once

#include "connectors/odbc/dialect.hpp"

namespace rowhaul::odbc {

/// Describes tables, by the dialect's queries where it has them, and else by the driver's catalog
/// functions.
class Catalog {
public:
    Catalog(Link& link, const OdbcDialect& dialect) : link_(link), dialect_(dialect) {}

    /// How table names spell it.
    std::string canonical(const std::string& schema) const;
    Inventory inventory(const Strings& schemas);
    NameSpace name_space(const Strings& schemas);
    Table describe(const TableName& name);
    std::vector<Column> describe_query(const BoundSql& bound);
    std::vector<Referrer> referrers(std::span<const TableName> tables);

private:
    Rows ask(const MaybeSql& sql);
    /// For a query that does not name its tables.
    Rows list(const std::string& sql);
    std::vector<Relation> relations_in(const std::string& schema);
    std::vector<Column> listed_columns(const TableName& name, const std::string& query);
    std::vector<Column> drivers_columns(const TableName& name);
    Rows drivers_indexes(const TableName& name);
    void add_indexes(Table& table, const Rows& parts);
    /// Those that refer to `parent`, or those of `child`; the other has no name.
    std::vector<Referrer> foreign_keys(const TableName& parent, const TableName& child);

    Link& link_;
    const OdbcDialect& dialect_;
};

}  // namespace rowhaul::odbc
