#include "pipeline/changes/editing_target.hpp"

#include "base/fail.hpp"
#include "base/fail_point.hpp"

namespace rowhaul {

EditingTarget::EditingTarget(
    const ChangeRequest& request,
    const std::function<std::unique_ptr<EditableTable>(const TablePlan&)>& open)
    : own_rows(request.own_rows),
      cascades_(request.set, request.sort_keys, std::bind_front(&EditingTarget::changing, this)) {
    for (OwnRows* own : own_rows) {
        const SyncedTable& table = request.set.tables[appliers_.size()];
        const auto make = table.keeps_rows ? version_changes : replica_changes;
        plans.push_back(table.plan);
        appliers_.push_back(make(*tables.emplace_back(open(*table.plan)), table, appliers_.size(),
                                 *own, request.rejects));
    }
}

void EditingTarget::apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) {
    for (const ChangeRound& round : group.rounds) {
        for (const auto& [number, net] : round.tables) {
            const ChangeGroup::Rows& rows = group.tables.at(number);
            naming(number,
                   [&] { changing(number).apply(net, rows.before, rows.after, counts[number]); });
            fail_point("changes-applied");
        }
        cascades_.apply(round, group);
    }
}

TableChanges& EditingTarget::changing(std::size_t number) {
    if (changed.insert(number).second) check_not_emptied(number);
    return *appliers_[number];
}

void EditingTarget::naming(std::size_t number, const std::function<void()>& step) const {
    try {
        step();
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with("table ")) throw;
        fail(error.kind(), "table {}: applying changes: {}", shown(plans[number]->target.name),
             error.what());
    }
}

}  // namespace rowhaul
