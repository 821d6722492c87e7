#include "pipeline/cursors/store.hpp"

#include "base/units.hpp"
#include "pipeline/cursors/probe.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul {
namespace {

std::string cursor_id_of(const Run& run, const TablePlan& table) {
    return cursor_id(table.job, run.sessions.ends().source->name_in_state(),
                     table.source_table.name, run.target().state().key_of(table.target.name));
}

void open_cursor(Run& run, TableRun& table) {
    const TablePlan& plan = table.plan;
    StateStore& state = run.target().state();
    const std::string id = cursor_id_of(run, plan);
    const auto stored =
        state.keeps_rows(plan) ? state.find(cursor_kind, plan.work.schema, id) : std::nullopt;
    const auto earlier =
        stored.transform([](const StateRow& row) { return CursorState::from_text(row.state); });
    Cursor& cursor = table.cursor.emplace(plan.job, plan, earlier, run.inspector->activity());
    if (!run.job.dry_run) {
        in_context("reading the source", [&] {
            cursor.narrow(probe_source(*run.readers()[0], plan, cursor, run.budget.batch));
        });
        table.source.cursor = cursor.filter();
    }
    if (auto* target = run.target().part<AppendOnlyTarget>())
        target->skip_sent_rows(run, table, id);
}

StateRow cursor_row(const Run& run, const TableRun& table) {
    const TablePlan& plan = table.plan;
    std::string source = run.sessions.ends().source->name() + " " +
                         (plan.job.query.empty() ? shown(plan.source_table.name) : "(a query)");
    if (!plan.job.where.empty()) source += " (filtered)";
    return {.id = cursor_id_of(run, plan),
            .table = plan.target.name,
            .source = source,
            .column = plan.source.table.columns[*plan.cursor].name,
            .state = table.cursor->next_state().to_text(),
            .updated = utc_stamp(),
            .schema = plan.work.schema};
}

}  // namespace

void open_cursors(Run& run) {
    for (TableRun& table : run.tables) {
        // One that has a cursor has been read by a transform.
        if (table.plan.cursor && !table.cursor) table.doing("", [&] { open_cursor(run, table); });
    }
}

StateChanges cursor_changes(const Run& run) {
    StateChanges changes{.emptied_by = run.sessions.ends().source->name()};
    for (const TableRun& table : run.tables) {
        if (!run.target().state().keeps_rows(table.plan))
            changes.emptied.push_back(table.plan.target.name);
        if (table.cursor) changes.stored.push_back(cursor_row(run, table));
    }
    return changes;
}

}  // namespace rowhaul
