#include "base/format.hpp"
#include "connectors/sqlite/dialect.hpp"
#include "connectors/sqlite/types.hpp"

namespace rowhaul::sqlite {

Type SqliteDialect::position_type() const {
    return declared_type("INTEGER");
}

std::string SqliteDialect::create_staging(const TableName& name, std::span<const Column> columns,
                                          bool temporary) const {
    const auto definition = [&](Column column) {
        // ANY means no affinity only in a strict table.
        if (column.type.wire == none) column.type.native.clear();
        return bare_column(column);
    };
    return staging_statement(name, collect(columns, definition), "INTEGER PRIMARY KEY", temporary);
}

/// The planner would take it for a million rows, and scan any smaller table instead.
MaybeSql SqliteDialect::size_staging(const TableName& staging, const Table& table) const {
    return analyze({.name = staging, .estimated_rows = table.estimated_rows});
}

// ABORT overrides a table's own ON CONFLICT clause, which could drop or overwrite rows.

std::string SqliteDialect::update_from(const Table& table, const TableName& staging,
                                       const Strings& columns, const std::string& condition,
                                       bool indexed) const {
    return Dialect::update_from(table, staging, columns, condition, indexed)
        .insert(std::string_view("UPDATE").size(), " OR ABORT");
}

std::string SqliteDialect::insert_into(const TableName& table, const Strings& columns) const {
    return formatted("INSERT OR ABORT INTO {} ({}) ", qualified(table), list(columns));
}

std::string SqliteDialect::identical(const std::string& row,
                                     std::span<const Column> columns) const {
    const auto values = [&](std::string_view table) {
        return join(columns, ", ", [&](const Column& column) {
            const std::string value = formatted("{}.{}", table, quote(column.name));
            // Without affinity, 1 and 1.0 are equal but not the same.
            return column.type.wire == none ? formatted("{0} COLLATE BINARY, typeof({0})", value)
                                            : value + " COLLATE BINARY";
        });
    };
    return formatted("(({}) IS ({}))", values(row), values("_s"));
}

std::string SqliteDialect::fingerprint(std::span<const Column> columns) const {
    // In groups, since a function takes only so many arguments.
    Strings groups;
    for (std::size_t first = 0; first < columns.size(); first += 100) {
        const auto group =
            columns.subspan(first, std::min<std::size_t>(100, columns.size() - first));
        groups.push_back(formatted(
            "concat_ws(',', {})",
            join(group, ", ", [&](const Column& column) { return *literal_of(column); })));
    }
    return join(groups, " || ',' || ");
}

MaybeSql SqliteDialect::check_foreign_keys(bool on) const {
    return formatted("PRAGMA defer_foreign_keys = {:d}", !on);
}

}  // namespace rowhaul::sqlite
