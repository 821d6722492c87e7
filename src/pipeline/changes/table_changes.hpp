#pragma once

#include "pipeline/changes/editable_table.hpp"
#include "pipeline/changes/event_round.hpp"

namespace rowhaul {

/// Makes one table's changes as rows that go and rows that come.
class TableChanges {
public:
    TableChanges(EditableTable& target, const SyncedTable& table, std::size_t number, OwnRows& own,
                 Rejects& rejects);
    virtual ~TableChanges() = default;

    virtual void apply(const NetChanges& net, const Batch& before, const Batch& after,
                       RowCounts& counts) = 0;
    /// These two are for a cascade. The rows are current, and `values` has a row for each.
    virtual void remove(std::span<const RowId> rows, std::int64_t time) = 0;
    virtual void update(std::span<const RowId> rows, const Strings& columns, const Batch& values,
                        std::int64_t time) = 0;

    EditableTable& target;
    const TablePlan& plan;

protected:
    /// For each row of the keys, the first of the table's that has it.
    Origins first_with(const Batch& keys);
    /// From rows as they are written, of which the `left_out` columns have no values.
    Batch whole_rows(const Batch& written, std::span<const std::size_t> left_out,
                     const Origins& origins) const;
    Batch key_of_whole(const Batch& rows) const;

    const SyncedTable& table_;
    const std::size_t number_;
    OwnRows& own_;
    ImageConverter images_;
    const Strings written_;
    const std::vector<Column>& all_;
    const std::unique_ptr<RowFinder> finder_;
};

/// For a table that has only the source's current rows, and for one that `keeps_rows`.
std::unique_ptr<TableChanges> replica_changes(EditableTable& target, const SyncedTable& table,
                                              std::size_t number, OwnRows& own, Rejects& rejects);
std::unique_ptr<TableChanges> version_changes(EditableTable& target, const SyncedTable& table,
                                              std::size_t number, OwnRows& own, Rejects& rejects);

}  // namespace rowhaul
