#include "sql/dialect.hpp"

#include "base/fail.hpp"

namespace rowhaul {

std::string Dialect::staging_statement(const TableName& name, Strings columns,
                                       std::string_view position, bool temporary) const {
    if (columns.size() < can.max_columns)
        columns.push_back(formatted("{} {}", position_column, position));
    return formatted("CREATE {}TABLE {} ({})", temporary ? "TEMPORARY " : "", qualified(name),
                     join(columns, ", "));
}

Strings Dialect::prepare_staging(const TableName& name, const Strings& key) const {
    if (key.empty()) return {};
    return {formatted("CREATE INDEX {} ON {} ({})", quote(name.name + "_key"), qualified(name),
                      list(key))};
}

std::string Dialect::update_from(const Table& table, const TableName& staging,
                                 const Strings& columns, const std::string& condition, bool) const {
    const auto assignment = [&](const std::string& column) {
        return formatted("{0} = _s.{0}", quote(column));
    };
    return formatted("UPDATE {} AS _t SET {} FROM {} _s WHERE {}", own_rows(table),
                     join(columns, ", ", assignment), qualified(staging), condition);
}

std::string Dialect::delete_matching(const Table& table, const TableName& staging,
                                     const Strings& key, const std::string& condition) const {
    const std::string keys =
        formatted("SELECT {} FROM {} _s{}", list(key, "_s."), qualified(staging),
                  condition.empty() ? "" : " WHERE " + condition);
    return delete_joining(table, is_among(qualified(table.name), key, keys));
}

std::string Dialect::delete_joining(const Table& table, const std::string& condition) const {
    return formatted("DELETE FROM {} WHERE {}", own_rows(table), condition);
}

std::string Dialect::is_among(const std::string&, const Strings& columns,
                              const std::string& query) const {
    return formatted("({}) IN ({})", list(columns), query);
}

std::string Dialect::insert_into(const TableName& table, const Strings& columns) const {
    return formatted("INSERT INTO {} ({}) ", qualified(table), list(columns));
}

std::string Dialect::drop_temporary(const TableName& name) const {
    return "DROP TABLE " + qualified(name);
}

Column Dialect::written_position() const {
    return {position_column, receiving_type(integer_type(64), position_type())};
}

}  // namespace rowhaul
