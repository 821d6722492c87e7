#include "sql/ddl_syntax.hpp"

#include "base/format.hpp"

namespace rowhaul {

std::string DdlSyntax::bare_column(const Column& column) const {
    const std::string& collation = column.type.collation;
    return formatted("{} {}{}", quote(column.name), column.type.native,
                     collation.empty() ? "" : " COLLATE " + collation);
}

std::string DdlSyntax::create_if_absent(const TableName& table,
                                        const std::string& definition) const {
    return formatted("CREATE TABLE IF NOT EXISTS {} {}", qualified(table), definition);
}

std::string DdlSyntax::drop_if_present(const TableName& table) const {
    return "DROP TABLE IF EXISTS " + qualified(table);
}

std::string DdlSyntax::add_column(const TableName& table, const Column& column) const {
    return formatted("ALTER TABLE {} ADD COLUMN {}", qualified(table), bare_column(column));
}

std::string DdlSyntax::drop_column(const TableName& table, const std::string& column) const {
    return formatted("ALTER TABLE {} DROP COLUMN {}", qualified(table), column);
}

std::string DdlSyntax::drop_foreign_key(const TableName& table, const std::string& key) const {
    return formatted("ALTER TABLE {} DROP FOREIGN KEY {}", qualified(table), quote(key));
}

std::string DdlSyntax::drop_index(const TableName& table, const Index& index) const {
    if (!index.constraint) return "DROP INDEX " + qualified({table.schema, index.name});
    return formatted("ALTER TABLE {} DROP CONSTRAINT {}", qualified(table), quote(index.name));
}

std::string DdlSyntax::drop_trigger(const TableName& table, const std::string& trigger) const {
    return "DROP TRIGGER " + qualified({table.schema, trigger});
}

std::string DdlSyntax::foreign_key_clause(const ForeignKey& key, const TableName& parent) const {
    std::string sql = formatted("FOREIGN KEY ({}) REFERENCES {} ({})", list(key.columns),
                                qualified(parent), list(key.parent_columns));
    if (!key.name.empty()) sql = formatted("CONSTRAINT {} {}", quote(key.name), sql);
    if (key.match_full) sql += " MATCH FULL";
    if (key.on_update != "NO ACTION") sql += " ON UPDATE " + key.on_update;
    if (key.on_delete != "NO ACTION") sql += " ON DELETE " + key.on_delete;
    return key.native.empty() ? sql : sql + " " + key.native;
}

}  // namespace rowhaul
