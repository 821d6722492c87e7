#pragma once

#include "sql/target/refresh/changed_rows.hpp"

namespace rowhaul {

/// The quicker ways into large tables that exist. Each leaves the same rows, and reports the same
/// counts, as the plain one.
class Shortcuts {
public:
    /// Changes the routes of the run's tables. Call it before any is written.
    Shortcuts(Run& run, SqlTarget& sql);

    /// By table number.
    std::map<std::size_t, ChangedRows>& changed_rows() { return changed_rows_; }
    /// Within the load's transaction, runs `fill`, and builds an empty table's indexes afterwards.
    void with_late_indexes(const TableRun& table, const std::function<void()>& fill);
    /// The plain way may not meet this fault, or would say more about it.
    bool may_have_caused(const Error& error) const;

    /// These go within the load's transaction: once all rows are in, before new tables are
    /// published, and after that.
    void count();
    void swap();
    void store_marks();

private:
    bool may_compare(const TablePlan& plan) const;
    bool takes_changed_rows(TableRun& table);
    void choose_swaps();

    Run& run_;
    Connection& target_;
    const bool is_allowed_;
    TargetReaders readers_;
    std::map<std::size_t, RefreshMark> marks_;
    std::map<std::size_t, ChangedRows> changed_rows_;
    bool is_in_use_ = false;
};

}  // namespace rowhaul
