#pragma once

#include "pipeline/compare/row_index.hpp"
#include "sql/target/merge/deletion.hpp"
#include "sql/target/merge/listed_rows.hpp"
#include "sql/target/refresh/refresh_mark.hpp"

namespace rowhaul {

/// Finds the rows in which a table differs from its source, for Route::changed_rows. Its steps are
/// called in this order, and all but the first within the load's transaction. Where a count shows
/// that it was misled, the run starts over, plainly.
class ChangedRows {
public:
    /// `mark` may be null.
    ChangedRows(Run& run, TableRun& table, Connection& target, TargetReaders& readers,
                RefreshMark* mark);

    void create_tables();
    /// `stream` takes the table's rows from the source to its staging table.
    void stage(const std::function<void()>& stream);
    /// For a replace.
    RowsToDelete rows_to_delete();
    /// Once the staging table also has the keys of rejected rows.
    void spare_staged();
    void finish();

private:
    void index_target();
    std::vector<std::size_t> differing(const Batch& written);
    std::uint64_t count_matches();
    void list_unclaimed();
    void list_deleted();

    Run& run_;
    TableRun& table_;
    const TablePlan& plan_;
    Connection& target_;
    TargetReaders& readers_;
    RefreshMark* mark_;
    std::optional<RowIndex> index_;
    std::optional<ListedRows> deleted_;
    std::uint64_t target_rows_ = 0;
    /// Staged rows whose key the target has, as the hashes tell; and those whose key it lacks.
    std::atomic<std::uint64_t> changed_ = 0;
    std::atomic<bool> has_repeats_ = false;
    std::uint64_t added_ = 0;
};

}  // namespace rowhaul
