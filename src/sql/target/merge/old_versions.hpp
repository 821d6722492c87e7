#pragma once

#include "sql/target/merge/deletion.hpp"

namespace rowhaul {

/// Keeps the old versions of the rows that a replace rejects, for a table that `spares_rejected`.
/// Its steps are called in this order.
class OldVersions {
public:
    /// Call it before the load's transaction, since it may make a temporary table.
    OldVersions(Run& run, TableRun& table, Connection& target);

    /// Before room is made: takes the rows rejected so far out of those to delete.
    void spare(RowsToDelete& to_delete);
    /// Before the staged rows are applied.
    void stand_aside();
    /// After: spares those rejected since, and puts back any that were deleted to be replaced.
    void restore(RowsToDelete& to_delete);

private:
    void stage_keys(RowsToDelete& to_delete);
    std::uint64_t put_back();

    Run& run_;
    TableRun& table_;
    const TablePlan& plan_;
    Connection& target_;
    const Dialect& dialect_;
    Strings stored_;
    /// For copies of the rows that are deleted before their new versions are tried, if any can be.
    std::optional<TableName> copies_;
    /// Some rejected row's key is not known, so any row may be its old version.
    bool spares_all_ = false;
};

}  // namespace rowhaul
