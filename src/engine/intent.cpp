#include "engine/intent.hpp"

#include "engine/helper_tables.hpp"
#include "engine/report_json.hpp"

namespace rowhaul {
namespace {

constexpr auto intent_subject = "intent";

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

void record_intent(Run& run, Connection& target, const Ledger& ledger,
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
    ledger.set_note(target, intent_subject,
                    dump({{"mixed", mixed},
                          {"tables", tables},
                          {"publication", as_json(publication)},
                          {"removal", as_json(removal)},
                          {"report", report},
                          {"left_behind", run.report.left_behind}}));
}

bool finish_intent(Run& run, const Survey& survey, const Ledger& ledger) {
    Connection& target = *survey.target();
    const Dialect& dialect = target.dialect();
    if (dialect.can.transactional_ddl || !survey.exists(ledger.name())) return false;
    const auto notes = ledger.notes(target);
    if (!notes.contains(intent_subject)) return false;
    const Json intent = Json::parse(notes.at(intent_subject));
    std::vector<TableName> work;
    bool waiting = true;
    bool published = true;
    for (const Strings& names : intent.at("tables").get<std::vector<Strings>>()) {
        work.push_back({names.at(0), names.at(1)});
        waiting &= survey.exists(work.back()) && !survey.exists({names.at(2), names.at(3)});
        published &= !survey.exists(work.back()) && survey.exists({names.at(2), names.at(3)});
    }
    if (!published && !(waiting && intent.at("mixed"))) {
        ledger.forget(target, intent_subject);
        return false;
    }
    run.report.left_behind = intent.at("left_behind");
    if (waiting) {
        Statements steps = statements_in(intent.at("publication"));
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
    execute_all(run, target, statements_in(intent.at("removal")), false);
    run.report.tables = collect(intent.at("report"), table_from_json);
    run.note(
        "an interrupted run had loaded all rows, and this one only finished it: they are from that "
        "run's snapshot");
    return true;
}

}  // namespace rowhaul
