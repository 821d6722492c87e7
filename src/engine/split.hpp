#pragma once

#include "connector/connection.hpp"
#include "engine/budget.hpp"

namespace rowhaul {

/// Ranges that together hold each row once. The outer ones are open, and NULL has its own.
struct Split {
    /// Empty if the ranges are of pages.
    Strings columns;
    /// Ascending; each has an SQL literal for every column.
    std::vector<Strings> bounds;
    bool null_chunk = false;

    std::size_t chunks() const { return bounds.size() + (null_chunk ? 2 : 1); }
    /// Empty if there is one chunk.
    std::string condition(const Dialect& dialect, std::size_t chunk) const;
};

/// Splits the rows of `table` that `rows` selects: by `column` if given, else as suits the table.
Split split_rows(Connection& source, const Table& table, const Selection& rows,
                 const std::string& column, const Budget& budget);

}  // namespace rowhaul
