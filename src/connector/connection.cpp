#include "connector/connection.hpp"

namespace rowhaul {

std::vector<Type> types_of(std::span<const Column> columns) {
    return collect(columns, &Column::type);
}

}  // namespace rowhaul
