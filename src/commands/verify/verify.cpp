
#include "commands/verify/verify.hpp"

#include <cmath>

#include "base/fail_point.hpp"
#include "commands/verify/held_syncs.hpp"
#include "commands/verify/repair.hpp"
#include "commands/verify/shared_table.hpp"
#include "connectors/registry.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/prepare.hpp"
#include "pipeline/report_json.hpp"
#include "pipeline/run_loop.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

/// Why a table still differs after its repair.
std::string cause_of(const TableComparison& after, const TablePlan& plan) {
    for (const Difference& row : after.differences) {
        for (const auto& [source, target] : plan.generated) {
            if (!std::ranges::contains(row.columns, target)) continue;
            return formatted(
                "the target generates column {}, so it cannot be written; give it the source's "
                "expression",
                target);
        }
    }
    return "a trigger or another writer may have changed it";
}

void repair_and_recheck(Run& run, Comparer& comparer, HeldSyncs& syncs, const JobSpec& asked,
                        bool delete_extra, VerifyReport& report) {
    const auto load = repair(run, comparer, report.tables, delete_extra);
    StateChanges changes;
    for (const TableRun& table : run.tables) {
        const bool is_whole = table.plan.source.query.empty() && !table.plan.source.is_filtered();
        if (table.left_alone) continue;
        syncs.record_repair(table.plan.target.name, *run.readers()[0],
                            is_whole && (delete_extra || report.tables[table.number].extra == 0),
                            changes);
    }
    load->commit(changes);
    Comparer again(run, asked);
    again.continue_from(comparer);
    for (const TableRun& table : run.tables) {
        if (table.left_alone) continue;
        const TableComparison after = again.compare_table(table, VerifyOptions().max_listed);
        report.tables[table.number].remaining = after.found();
        if (after.found() == (delete_extra ? 0 : after.extra)) continue;
        run.note(formatted("table {} still differs after the repair; {}",
                           shown(table.plan.target.name), cause_of(after, table.plan)));
    }
}

/// Refuses where the extra rows may be all the table's, or another source's.
void check_deletion(const TablePlan& table, const HeldSyncs& syncs) {
    // As a command that has failed leaves its pipe or file.
    if (table.source_table.lines && !table.source_table.estimated_rows) {
        fail(
            "its source holds nothing at all, so its rows are not deleted; check what made it, or "
            "give [] to empty the table");
    }
    if (const auto column = unfiltered_constant(table)) {
        fail(
            "rows with another {} may be another source's, and would be deleted as extra; use a "
            "load with --deletes delete",
            *column);
    }
    if (syncs.has_other_source(table.target.name) && !table.source.is_filtered()) {
        fail(
            "a sync from another source fills it, and its rows would be deleted as extra; choose "
            "this source's rows with --where, or end that sync with --drop");
    }
}

/// `holds_throughout` is set once the target has turned out to keep no snapshot.
std::vector<TableComparison> compare_all(Run& run, Comparer& comparer, HeldSyncs& syncs,
                                         std::size_t max_listed, bool& holds_throughout) {
    const auto is_held = [&] {
        return !comparer.reads_target() || syncs.are_held_for(comparer.target_reader());
    };
    const auto has_snapshot = [&](const TableRun& table) {
        return table.plan.target.transactional && run.input().target.can.has_snapshots;
    };
    if (!is_held()) fail(ErrorKind::transient, "the tables' sync went on too early");
    if (!holds_throughout && std::ranges::all_of(run.tables, has_snapshot)) syncs.release();
    fail_point("target-snapshot-taken");
    auto tables = collect(run.tables, [&](const TableRun& table) {
        return comparer.compare_table(table, max_listed);
    });
    if (is_held()) return tables;
    holds_throughout = true;
    fail(ErrorKind::transient, "the tables' sync changed the target while it was read");
}

void verify_once(Run& run, const VerifyOptions& options, const JobSpec& asked,
                 bool& holds_throughout, VerifyReport& report) {
    HeldSyncs syncs(run.sessions, options.repair);
    choose_tables(run, {.decodes = PlanOptions::Decoding::columns,
                        .merges_by_default = true,
                        .allows_generated = true});
    Inspector& inspector = *run.inspector;
    for (const std::string& table : inspector.unread()) run.note("passed over " + table);
    // Only a reader insists that a file is there.
    if (inspector.existing().relations.empty()) run.sessions.open_read_back();
    syncs.find(inspector);
    if (options.repair) {
        auto tables = collect(inspector.input().tables, &TableInput::target_name);
        std::erase_if(tables, [&](const TableName& table) { return syncs.runs_on(table); });
        std::ranges::sort(tables);
        lock_tables(run.sessions, *inspector.target(), tables);
    }
    inspector.describe_targets();
    inspector.describe_sources(run.budget, true,
                               std::bind_front(&HeldSyncs::take_snapshot, &syncs));
    plan_as_described(run);
    for (const TablePlan& table : run.plan.tables) {
        if (!table.exists)
            run.note(formatted("the target has no table {}", shown(table.target.name)));
    }
    run.observer.planned(run.report);
    Comparer comparer(run, asked);
    auto found = compare_all(run, comparer, syncs, options.max_listed, holds_throughout);
    const auto differs = [](const TableComparison& table) {
        return table.remaining > 0 || !table.exists;
    };
    for (const TableRun& table : run.tables) {
        const TableName& name = table.plan.target.name;
        if (found[table.number].found() == 0) continue;
        if (const auto remark = syncs.remark_on(name); !remark.empty()) run.note(remark);
        table.doing("", [&] {
            if (options.delete_extra && found[table.number].extra > 0)
                check_deletion(table.plan, syncs);
            if (options.repair) syncs.check_repair(name, *run.readers()[0]);
        });
    }
    report.tables = std::move(found);
    if (options.repair && std::ranges::any_of(report.tables, differs))
        repair_and_recheck(run, comparer, syncs, asked, options.delete_extra, report);
    if (options.repair && !options.delete_extra &&
        std::ranges::any_of(report.tables, &TableComparison::extra)) {
        run.note("extra rows are deleted only with --delete-extra");
    }
    report.status = std::ranges::any_of(report.tables, differs) ? Status::different : Status::ok;
    report.notes = run.report.notes;
    extend(report.notes, run.report.left_behind);
}

}  // namespace

void check_verify(const JobSpec& job, const VerifyOptions& options) {
    if (options.delete_extra && !options.repair)
        fail(ErrorKind::usage, "--delete-extra needs --repair");
    if (any_job(job, [](const JobSpec& each) { return !each.transform.empty(); }))
        fail(ErrorKind::usage,
             "verify cannot follow a transform, which may give other rows each time");
    if (options.repair && job.new_files)
        fail(ErrorKind::usage,
             "--repair would load files without recording them, so it takes no --new-files; to "
             "load them all again, empty the table");
    if (!is_database(job.target))
        fail(ErrorKind::usage, "this command needs a database as its target, not files");
}

VerifyReport verify(const JobSpec& asked, const VerifyOptions& options, Observer& observer,
                    const std::stop_token& cancel) {
    const auto started = std::chrono::steady_clock::now();
    VerifyReport report;
    try {
        check_verify(asked, options);
        JobSpec job = asked;
        // A repair always overwrites.
        for_each_job(job, [](JobSpec& each) {
            if (each.mode != Mode::history) each.mode.reset();
            // Extra rows are the comparison's to find.
            if (each.deletes != Deletes::mark) each.deletes.reset();
            each.on_duplicate.reset();
        });
        job.dry_run = !options.repair;
        Report load;
        RunLoop loop(open_endpoints(job), job, observer, cancel, load);
        loop.rejects.rule_out();
        bool holds_throughout = false;
        loop.run([&](Run& run) {
            load = {};
            verify_once(run, options, asked, holds_throughout, report);
        });
    } catch (...) {
        const Error error = current_error();
        report.status = status_of(error);
        report.error_kind = error.kind();
        report.error = message_of(error);
    }
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return report;
}

std::string to_json(const VerifyReport& report) {
    Json json{{"status", to_string(report.status)},
              {"seconds", std::round(report.seconds * 1000) / 1000}};
    if (!report.error.empty()) json["error"] = report.error;
    if (report.status == Status::failed) json["error_kind"] = to_string(report.error_kind);
    json["tables"] = Json::array();
    for (const TableComparison& table : report.tables) {
        const auto as_json = [](const Difference& row) {
            return Json{
                {"kind", row.kind}, {"key", Json::parse(row.key)}, {"columns", row.columns}};
        };
        json["tables"].push_back({{"table", table.table},
                                  {"schema", table.schema},
                                  {"exists", table.exists},
                                  {"source_rows", table.source_rows},
                                  {"target_rows", table.target_rows},
                                  {"missing", table.missing},
                                  {"extra", table.extra},
                                  {"changed", table.changed},
                                  {"remaining", table.remaining},
                                  {"differences", collect(table.differences, as_json)}});
    }
    json["notes"] = report.notes;
    return dump(json);
}

}  // namespace rowhaul
