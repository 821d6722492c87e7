#include "core/format.hpp"
#include "mysql/dialect.hpp"

namespace rowhaul::mysql {
namespace {

/// An expression that differs wherever the values do.
std::string exact(const Type& type, const std::string& value) {
    if (type.kind == Kind::float32 || type.kind == Kind::float64)
        return formatted("CAST({} * 1e0 AS BINARY)", value);
    const bool collated = type.kind == Kind::text || type.kind == Kind::json;
    return collated ? formatted("CAST({} AS BINARY)", value) : value;
}

}  // namespace

std::string MySqlDialect::create_staging(const TableName& name, std::span<const Column> columns,
                                         bool temporary) const {
    // Without NULL, an older server makes a TIMESTAMP stamp itself.
    const auto definition = [&](const Column& column) { return bare_column(column) + " NULL, "; };
    return formatted("CREATE {}TABLE {} ({}{} bigint PRIMARY KEY) ENGINE=InnoDB COLLATE={}",
                     temporary ? "TEMPORARY " : "", qualified(name), join(columns, "", definition),
                     position_column, server_.exact_collation());
}

std::string MySqlDialect::drop_temporary(const TableName& name) const {
    // Without TEMPORARY it would commit.
    return "DROP TEMPORARY TABLE " + qualified(name);
}

std::string MySqlDialect::update_from(const Table& table, const TableName& staging,
                                      const Strings& columns, const std::string& condition) const {
    const auto assignment = [&](const std::string& column) {
        return formatted("_t.{0} = _s.{0}", quote(column));
    };
    return formatted("UPDATE {} _t, {} _s SET {} WHERE {}", qualified(table.name),
                     qualified(staging), join(columns, ", ", assignment), condition);
}

std::string MySqlDialect::identical(const std::string& row, std::span<const Column> columns) const {
    return "(" +
           join(columns, " AND ",
                [&](const Column& column) {
                    return exact(column.type, row + "." + quote(column.name)) + " <=> " +
                           exact(column.type, "_s." + quote(column.name));
                }) +
           ")";
}

std::string MySqlDialect::fingerprint(std::span<const Column> columns) const {
    const auto digest = [&](const Column& column) {
        return formatted("IFNULL(SHA2({}, 256), '')", exact(column.type, quote(column.name)));
    };
    return formatted("UNHEX(SHA2(CONCAT_WS(',', {}), 256))", join(columns, ", ", digest));
}

std::string MySqlDialect::witness(const Column& column) const {
    const std::string name = quote(column.name);
    switch (column.type.kind) {
    case Kind::float32:
    case Kind::float64: return formatted("CONCAT({} * 1e0)", name);
    case Kind::bits: return formatted("LPAD(BIN({}), {}, '0')", name, column.type.length);
    default:
        return is_number(column.type) || width_of(column.type) > 0 ? formatted("CONCAT({})", name)
                                                                   : name;
    }
}

std::string MySqlDialect::checksum(std::span<const Column>) const {
    return {};
}

std::string MySqlDialect::exclude_writers(const TableName& table) const {
    // LOCK TABLES would commit, and would stop readers too.
    return formatted("SELECT count(*) FROM {} USE INDEX () FOR UPDATE", qualified(table));
}

std::string MySqlDialect::check_foreign_keys(bool on) const {
    return formatted("SET foreign_key_checks = {:d}", on);
}

}  // namespace rowhaul::mysql
