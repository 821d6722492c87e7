#include "core/schema.hpp"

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

}  // namespace rowhaul
