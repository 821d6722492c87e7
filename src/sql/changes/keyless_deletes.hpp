#pragma once

#include "api/scan.hpp"
#include "sql/changes/scratch_table.hpp"

namespace rowhaul {

/// Deletes rows of a table that has no key. Finding them reads the whole table, so they are
/// gathered first.
class KeylessDeletes {
public:
    KeylessDeletes(Connection& target, const TablePlan& plan);

    /// With all written columns.
    void add(const Batch& rows);
    /// Returns how many of those added since the last call it found.
    std::uint64_t apply();

private:
    /// Far cheaper than a fingerprint, and an index may serve it.
    std::string is_near() const;

    Connection& target_;
    const Dialect& dialect_;
    const TablePlan& plan_;
    std::vector<Column> stored_;
    std::vector<Column> ungenerated_;
    ScratchTable listed_;
    /// The copies of deleted rows that are to stay.
    ScratchTable staying_;
    bool is_empty_ = true;
    /// By column: the range of the listed rows' integers, if each has one.
    std::map<std::size_t, Interval> ranges_;
};

}  // namespace rowhaul
