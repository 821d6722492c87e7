#include "base/format.hpp"
#include "connectors/duckdb/dialect.hpp"
#include "connectors/duckdb/types.hpp"

namespace rowhaul::duckdb {
namespace {

/// DuckDB changes such a column by deleting the row and inserting it again, which a foreign key
/// that refers to the row refuses.
bool rewrites_row(const Table& table, const Column& column) {
    return in_key(table, column.name) || column.type.native.contains('[') ||
           column.type.native.contains("MAP(");
}

std::string with_other_intervals(const Shape& shape, const std::string& value) {
    if (shape.form == Shape::Form::leaf)
        return shape.leaf.flavour == Flavour::interval ? value + " + INTERVAL 1 MICROSECOND"
                                                       : value;
    const bool is_union = shape.form == Shape::Form::choice;
    Strings members;
    for (std::size_t i = 0; i < shape.names.size(); ++i) {
        const std::string name = quoted(shape.names[i], '\'');
        const std::string part =
            formatted("{}_extract({}, {})", is_union ? "union" : "struct", value, name);
        const std::string member = formatted("{} := {}", quoted(shape.names[i], '"'),
                                             with_other_intervals(shape.members[i], part));
        members.push_back(is_union ? formatted("WHEN {} THEN union_value({})", name, member)
                                   : member);
    }
    return is_union ? formatted("CASE union_tag({0}) {1} ELSE {0} END", value, join(members, " "))
                    : formatted("struct_pack({})", join(members, ", "));
}

}  // namespace

std::string DuckDbDialect::update_from(const Table& table, const TableName& staging,
                                       const Strings& columns, const std::string& condition,
                                       bool indexed) const {
    std::string before;
    std::vector<Column> rewriting;
    Strings in_place;
    for (const std::string& name : columns) {
        const Column& column = *table.find(name);
        rewrites_row(table, column) ? rewriting.push_back(column) : in_place.push_back(name);
        if (!column.type.native.contains("INTERVAL") || rewrites_row(table, column)) continue;
        // It would skip a value that it finds equal, as 30 days and a month, so that goes first.
        const std::string own = "_t." + quote(name);
        const std::string other = with_other_intervals(shape_of(column.type.native), own);
        before +=
            formatted("UPDATE {} AS _t SET {} = {} FROM {} _s WHERE {} AND {} = _s.{} AND NOT {}; ",
                      own_rows(table), quote(name), other, qualified(staging), condition, own,
                      quote(name), identical("_t", {&column, 1}));
    }
    const auto update = [&](const Strings& names, const std::string& more) {
        return Dialect::update_from(table, staging, names, formatted("({}){}", condition, more),
                                    indexed);
    };
    if (rewriting.empty() || in_place.empty()) return before + update(columns, "");
    const std::string same = identical("_t", rewriting);
    return before + update(in_place, " AND " + same) + counted_apart +
           update(columns, " AND NOT " + same);
}

}  // namespace rowhaul::duckdb
