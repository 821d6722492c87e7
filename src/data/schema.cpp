#include "data/schema.hpp"
#include "base/format.hpp"

namespace rowhaul {

Column* Table::find(std::string_view column) {
    const auto found = std::ranges::find(columns, column, &Column::name);
    return found == columns.end() ? nullptr : &*found;
}

const Column* Table::find(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &Column::name);
    return found == columns.end() ? nullptr : &*found;
}

std::vector<const Index*> Table::unique_keys() const {
    std::vector<const Index*> keys;
    if (primary_key) keys.push_back(&*primary_key);
    for (const auto& index : indexes) {
        if (index.unique && index.plain) keys.push_back(&index);
    }
    return keys;
}

bool Table::is_unique_on(const Strings& names) const {
    return std::ranges::any_of(unique_keys(), [&](const Index* index) {
        return std::ranges::is_permutation(index->columns(), names);
    });
}

void Table::include_children(const std::set<TableName>& apart) {
    std::set<TableName> left_out;
    for (bool grew = true; std::exchange(grew, false);) {
        for (const Child& child : children) {
            if (apart.contains(child.name) || left_out.contains(child.parent))
                grew |= left_out.insert(child.name).second;
        }
    }
    for (Child& child : children) {
        child.is_included = !left_out.contains(child.name);
        if (!child.is_included) continue;
        estimated_rows = estimated_rows.value_or(0) + child.estimated_rows;
        estimated_bytes += child.estimated_bytes;
        pages = 0;
    }
}

bool Table::includes_children() const {
    return std::ranges::any_of(children, &Child::is_included);
}

Index index_on(const Strings& columns, bool unique) {
    return {.unique = unique, .parts = collect(columns, [](const std::string& column) {
                                  return IndexPart{.column = column};
                              })};
}

std::optional<std::size_t> match_name(std::string_view name, const Strings& names) {
    if (const auto exact = std::ranges::find(names, name); exact != names.end()) {
        return exact - names.begin();
    }
    const auto alike = [&](const std::string& other) { return equal_ignoring_case(name, other); };
    if (std::ranges::count_if(names, alike) != 1) return std::nullopt;
    return std::ranges::find_if(names, alike) - names.begin();
}

std::vector<Type> types_of(std::span<const Column> columns) {
    return collect(columns, &Column::type);
}

std::string label(const Table& table, const Index& index) {
    return formatted("{}index {} of table {}", index.unique ? "unique " : "",
                     index.name.empty() ? "on " + join(index.columns(), ", ") : index.name,
                     table.name.name);
}

std::string label(const Table& table, const ForeignKey& key) {
    return formatted("foreign key {}of table {} ({}) to {}", key.name.empty() ? "" : key.name + " ",
                     table.name.name, join(key.columns, ", "), key.parent.name);
}

std::string label(const Table& table, const Column& column, std::string_view what) {
    return formatted("{} of column {}.{}", what, table.name.name, column.name);
}

bool in_key(const Table& table, const std::string& column) {
    const auto indexes = [&](const Index& index) {
        return index.plain && std::ranges::contains(index.parts, column, &IndexPart::column);
    };
    const auto refers = [&](const ForeignKey& key) {
        return std::ranges::contains(key.columns, column);
    };
    return (table.primary_key && indexes(*table.primary_key)) ||
           std::ranges::any_of(table.indexes, indexes) ||
           std::ranges::any_of(table.foreign_keys, refers);
}

}  // namespace rowhaul
