#pragma once

#include <deque>

#include "pipeline/changes/table_changes.hpp"

namespace rowhaul {

/// Does what the source's foreign keys have done without logging it, level by level.
class Cascades {
public:
    /// `table` gives those of the set that have a plan.
    Cascades(const SyncedSet& set, ChangeRequest::SortKeys sort_keys,
             std::function<TableChanges&(std::size_t)> table)
        : set_(set), sort_keys_(std::move(sort_keys)), table_(std::move(table)) {}

    void apply(const ChangeRound& round, const ChangeGroup& group);

private:
    /// Parents' values, in the types of the child's columns.
    struct Step {
        std::size_t cascade;
        Operation operation;
        Batch old_values;
        Batch new_values;
    };

    /// `after` has no columns for a delete.
    void queue(std::size_t cascade, const std::vector<Type>& types, const Batch& before,
               const Batch& after);
    void carry_out(const Step& step, const ChangeRound& round);
    std::vector<Column> referring_columns(const Cascade& cascade) const;
    RowFinder& finder_of(std::size_t cascade);

    const SyncedSet& set_;
    const ChangeRequest::SortKeys sort_keys_;
    const std::function<TableChanges&(std::size_t)> table_;
    std::map<std::size_t, std::unique_ptr<RowFinder>> finders_;
    std::deque<Step> waiting_;
};

}  // namespace rowhaul
