#include "sql/target/resume/pending_publish.hpp"

#include "base/fail.hpp"
#include "pipeline/report_json.hpp"
#include "sql/target/resume/helper_tables.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {
namespace {

constexpr auto pending_publish_subject = "intent";

Json as_json(const Statements& statements) {
    return collect(statements, [](const Statement& step) {
        return Strings{step.sql, step.optional, step.guard};
    });
}

Statements statements_in(const Json& json) {
    return collect(json.get<std::vector<Strings>>(), [](const Strings& step) {
        return Statement{step.at(0), step.at(1), step.at(2)};
    });
}

}  // namespace

void record_pending_publish(Run& run, Connection& target, const Checkpoints& checkpoints,
                            const Statements& publication, const Statements& removal) {
    std::vector<Strings> tables;
    bool mixed = false;
    for (const TableRun& table : run.tables) {
        const TablePlan& plan = table.plan;
        mixed |= plan.exists;
        if (!plan.exists)
            tables.push_back(
                {plan.work.schema, plan.work.name, plan.target.name.schema, plan.target.name.name});
    }
    const auto report = collect(
        run.report.tables, [](const TableReport& table) { return table_as_json(table, false); });
    checkpoints.set_note(target, pending_publish_subject,
                         dump({{"mixed", mixed},
                               {"tables", tables},
                               {"publication", as_json(publication)},
                               {"removal", as_json(removal)},
                               {"report", report},
                               {"left_behind", run.report.left_behind}}));
}

bool finish_pending_publish(Run& run, Connection& target) {
    const Inspector& inspector = *run.inspector;
    const Dialect& dialect = target.dialect();
    const Checkpoints checkpoints(dialect, checkpoints_of(run.input()));
    if (dialect.can.transactional_ddl || !inspector.exists(checkpoints.name())) return false;
    const auto notes = checkpoints.notes(target);
    if (!notes.contains(pending_publish_subject)) return false;
    const Json pending_publish = Json::parse(notes.at(pending_publish_subject));
    std::vector<TableName> work;
    bool waiting = true;
    bool published = true;
    for (const Strings& names : pending_publish.at("tables").get<std::vector<Strings>>()) {
        work.push_back({names.at(0), names.at(1)});
        waiting &= inspector.exists(work.back()) && !inspector.exists({names.at(2), names.at(3)});
        published &= !inspector.exists(work.back()) && inspector.exists({names.at(2), names.at(3)});
    }
    const auto tables = collect(pending_publish.at("report"), table_from_json);
    const auto appended = std::ranges::find_if(
        tables, [](const TableReport& table) { return !table.created && table.mode == "append"; });
    if (!published && !waiting && appended != tables.end()) {
        fail(
            "an interrupted run has already appended its rows to table {}, but cannot publish its "
            "new tables, since one's name is taken or its work table is gone; free the name and "
            "run this again, or give them up with `rowhaul leftovers TARGET --remove`, after which "
            "this command appends the rows once more",
            appended->table);
    }
    if (!published && !(waiting && pending_publish.at("mixed"))) {
        checkpoints.forget(target, pending_publish_subject);
        return false;
    }
    run.report.left_behind = pending_publish.at("left_behind");
    if (waiting) {
        Statements steps = statements_in(pending_publish.at("publication"));
        for (const TableName& name : work) {
            const Table table = target.describe(name);
            drop_early_foreign_keys(target, table);
            if (table.find(position_column) != nullptr) continue;
            std::erase_if(steps, [&](const Statement& step) {
                return step.sql == dialect.drop_column(name, position_column);
            });
        }
        execute_all(run, target, steps, false);
    }
    execute_all(run, target, statements_in(pending_publish.at("removal")), false);
    run.report.tables = tables;
    run.note(
        "an interrupted run had loaded all rows, and this one only finished it: they are from that "
        "run's snapshot");
    return true;
}

}  // namespace rowhaul
