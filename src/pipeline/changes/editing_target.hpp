#pragma once

#include "pipeline/changes/cascades.hpp"

namespace rowhaul {

/// The base of a `ChangeTarget` whose tables are each an `EditableTable`.
class EditingTarget : public ChangeTarget {
public:
    /// `open` gives the table of each plan.
    EditingTarget(const ChangeRequest& request,
                  const std::function<std::unique_ptr<EditableTable>(const TablePlan&)>& open);
    EditingTarget(const EditingTarget&) = delete;

    void apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) override;

protected:
    /// Runs `step`, and names the table in an error from it.
    void naming(std::size_t number, const std::function<void()>& step) const;

    const std::vector<OwnRows*> own_rows;
    std::vector<const TablePlan*> plans;
    std::vector<std::unique_ptr<EditableTable>> tables;
    /// Since the last commit, which clears it.
    std::set<std::size_t> changed;

private:
    TableChanges& changing(std::size_t number);

    std::vector<std::unique_ptr<TableChanges>> appliers_;
    Cascades cascades_;
};

}  // namespace rowhaul
