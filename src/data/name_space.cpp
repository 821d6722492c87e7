#include "data/name_space.hpp"

#include "base/format.hpp"
#include "base/utf8.hpp"

namespace rowhaul {

void NameSpace::add(const TableName& name, const std::string& definition) {
    definitions_.try_emplace({name.schema, lower(name.name)}, definition);
}

void NameSpace::remove(const TableName& name) {
    definitions_.erase({name.schema, lower(name.name)});
}

bool NameSpace::has(const TableName& name) const {
    return definitions_.contains({name.schema, lower(name.name)});
}

std::string NameSpace::claim(const TableName& wanted, const std::string& definition) {
    // The shortest limit of any database.
    constexpr std::size_t max_bytes = 63;
    for (int attempt = 1;; ++attempt) {
        const std::string suffix = attempt == 1 ? "" : formatted("_{}", attempt);
        std::string name =
            std::string(utf8_prefix(wanted.name, max_bytes - suffix.size())) + suffix;
        const auto [holder, free] =
            definitions_.try_emplace({wanted.schema, lower(name)}, definition);
        if (free || (!definition.empty() && holder->second == definition)) return name;
    }
}

}  // namespace rowhaul
