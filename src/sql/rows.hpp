#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/strings.hpp"

namespace rowhaul {

/// A row of a small result, such as a catalog's, as text.
struct Row {
    std::vector<std::optional<std::string>> cells;

    bool is_null(std::size_t cell) const { return !cells[cell]; }
    std::string text(std::size_t cell) const { return cells[cell].value_or(""); }
    std::int64_t integer(std::size_t cell) const { return to_integer(text(cell)).value_or(0); }
    bool flag(std::size_t cell) const { return cells[cell] == "t" || cells[cell] == "1"; }
};

using Rows = std::vector<Row>;

inline Strings first_cells(const Rows& rows) {
    return collect(rows, [](const Row& row) { return row.text(0); });
}

}  // namespace rowhaul
