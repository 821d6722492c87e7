#pragma once

#include "api/parameters.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul::lake {

/// An SQL condition, for rows that are in no database. Text compares byte by byte, and times are in
/// UTC.
class Condition {
public:
    /// Fails, with the reason, for SQL that it cannot evaluate over these columns. One that
    /// is stored as text compares as its namesake among the `origins` does, if it has one.
    Condition(const std::string& sql, const Parameters& parameters, std::span<const Column> columns,
              std::span<const Column> origins);

    /// The names of those that it reads.
    const Strings& columns() const { return columns_; }
    /// The rows for which it is true. The batch has those columns from `first` on.
    std::vector<std::size_t> rows_meeting(const Batch& batch, std::size_t first = 0) const;

    struct Node;

private:
    Strings columns_;
    std::shared_ptr<const Node> root_;
};

}  // namespace rowhaul::lake
