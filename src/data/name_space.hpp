#pragma once

#include <map>
#include <string>

#include "data/schema.hpp"

namespace rowhaul {

/// The names of a database's tables, indexes, constraints and types. Hands out free ones.
class NameSpace {
public:
    void add(const TableName& name, const std::string& definition = {});
    void remove(const TableName& name);
    bool has(const TableName& name) const;
    /// `wanted` if it is free, else one like it. A name with an equal `definition` is shared.
    std::string claim(const TableName& wanted, const std::string& definition = {});

private:
    std::map<TableName, std::string> definitions_;
};

}  // namespace rowhaul
