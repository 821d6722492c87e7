#include "pipeline/prepare.hpp"

#include "base/units.hpp"
#include "pipeline/checks.hpp"
#include "pipeline/cursors/store.hpp"
#include "pipeline/rejects/bad_lines.hpp"
#include "pipeline/transforms/transforms.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

/// Nothing in the job itself keeps it from running in its database.
bool may_run_in_database(const Run& run) {
    const JobSpec& job = run.job;
    // Another address may be another user, who sees other rows. A file has no users.
    const std::string name = run.sessions.ends().source->name();
    const bool same = job.source == job.target ||
                      (name.starts_with('/') && name == run.sessions.ends().target->name());
    // Two statements would see two moments.
    return same && run.input().tables.size() == 1 && !run.retry.must_stream &&
           job.commit == CommitScope::load && !any_job(job, [](const JobSpec& each) {
               return !each.transform.empty() || !each.split_by.empty() || each.on_schema_change ||
                      looks_for_deletes(each) || each.write != WriteStrategy::automatic;
           });
}

/// A sample can mislead, so the run must be free to start over, and have no rows to lose by it.
bool may_sample(const Run& run) {
    auto* resumable = run.target().part<ResumableTarget>();
    return run.retry.retries == 0 && !has_cursor(run.job) && !takes_rejects(run.job) &&
           resumable != nullptr && !resumable->has_earlier_work(run);
}

void summarise(Run& run) {
    Report& report = run.report;
    report.tables = collect(run.plan.tables,
                            [&](const TablePlan& table) { return entry_for(run.target(), table); });
    report.notes = run.inspector->notes();
    extend(report.notes, run.plan.notes);
    extend(report.notes, run.retry.alterations);
    if (run.retry.must_stream)
        run.note(
            "INSERT ... SELECT failed, or might have changed a value, so the rows went through "
            "rowhaul");
    const Guarantees guarantees = run.target().guarantees();
    if (run.job.dry_run) report.guarantees = guarantees;
    if (guarantees.atomicity == Guarantees::Atomicity::none)
        run.note("the target cannot roll back: a failed run may have delivered some rows");
    report.left_behind = run.inspector->unread();
    if (run.input().target.can.is_write_only) return;
    extend(report.left_behind, run.plan.left_behind);
    if (std::ranges::any_of(report.tables, &TableReport::created))
        extend(report.left_behind, run.inspector->uncopied());
}

void check_min_rows(const TableRun& table) {
    const std::uint64_t rows = table.rows.read - table.rows.filtered - table.rows.rejected;
    if (rows >= table.plan.job.min_rows) return;
    fail("table {}: the source gave {}, and --min-rows asks for {}; nothing was changed",
         shown(table.plan.target.name), plural(rows, "row"), format_count(table.plan.job.min_rows));
}

/// The plan is made again whenever more is known.
void settle_types(Run& run, Transforms& transforms, bool may_be_sampled) {
    if (transforms.any()) {
        transforms.run();
        run.plan = make_plan(run.job, run.input());
    }
    run.inspector->profile(run.plan, run.budget, run.observer,
                           may_be_sampled && !transforms.any() && may_sample(run));
    const auto is_undecided = [](const TablePlan& table) { return !table.undecided.empty(); };
    if (std::ranges::any_of(run.plan.tables, is_undecided))
        run.plan = make_plan(run.job, run.input());
}

void add_tables(Run& run) {
    for (const TablePlan& table : run.plan.tables) {
        const std::size_t number = run.tables.size();
        run.tables.emplace_back(table, number).is_sampled = run.input().tables[number].is_sampled;
    }
}

}  // namespace

void choose_tables(Run& run, const PlanOptions& options, const Inspector::TableFilter& takes) {
    run.inspector.emplace(run.job, run.sessions, options, takes);
    run.retry.connected = true;
}

bool claim_targets(Run& run) {
    run.target().claim(run);
    run.inspector->describe_targets();
    return run.job.dry_run || !run.target().recover(run);
}

void describe_sources(Run& run) {
    const JobSpec& job = run.job;
    if (may_run_in_database(run)) {
        run.inspector->describe_sources_in_target();
        if (make_plan(job, run.input()).tables[0].runs_in_database()) return;
    }
    // Rows that go to an existing table have one writer, which one reader keeps busy, unless most
    // are passed over.
    const bool has_many_writers =
        run.input().target.can.stages_in_files || run.input().target.can.stages_in_tables ||
        any_job(job,
                [](const JobSpec& each) {
                    const bool upserts =
                        overwrites(each.mode) || each.on_duplicate == DuplicateRule::overwrite;
                    return each.mode == Mode::replace || looks_for_deletes(each) ||
                           (upserts && each.cursor.empty() && each.where.empty());
                }) ||
        std::ranges::any_of(run.input().tables,
                            [](const TableInput& table) { return !table.target; });
    run.inspector->describe_sources(run.budget,
                                    !job.dry_run && (has_many_writers || is_split_by_hand(job)));
}

void make_room(Run& run) {
    if (run.sessions.ends().source->lifespan() != Lifespan::one_reading)
        run.rejects.allow_widening();
    auto& tables = run.inspector->input().tables;
    std::erase_if(run.retry.widenings, [&](const Widening& widening) {
        const auto table = std::ranges::find(tables, widening.table, &TableInput::target_name);
        if (table == tables.end()) return false;
        if (!table->target) return table->blank_labels.insert(widening.change.name), false;
        const Alteration& change = widening.change;
        if (change.form == Alteration::Form::drop_check
                ? std::ranges::contains(table->target->checks, change.name, &Check::name)
                : !change.column.name.empty() && table->target->find(change.name) != nullptr)
            run.alter(*table, widening.change);
        return true;
    });
}

void plan_load(Run& run, const Planning& planning) {
    make_room(run);
    BadLines bad_lines;
    bad_lines.take_over(run.input());
    Transforms transforms(run);
    run.plan = make_plan(run.job, run.input());
    summarise(run);
    if (!run.job.dry_run) {
        run.observer.planned(run.report);
        run.rejects.begin();
        settle_types(run, transforms, planning.may_sample);
        summarise(run);
    }
    if (planning.amend) planning.amend(run.plan);
    add_tables(run);
    transforms.hand_over();
    open_cursors(run);
    if (!run.job.dry_run) bad_lines.reject(run);
}

void plan_as_described(Run& run) {
    run.plan = make_plan(run.job, run.input());
    add_tables(run);
    run.report.tables =
        collect(run.plan.tables, [](const TablePlan& table) { return summary(table, false); });
}

TableReport entry_for(Target& target, const TablePlan& table) {
    TableReport entry = summary(table, table.job.dry_run);
    target.explain(table, entry);
    return entry;
}

void load_tables(Run& run, Load& load, const std::function<void(StateChanges&)>& add_state) {
    try {
        for (const TableRun& table : run.tables) {
            const bool is_final =
                run.job.commit == CommitScope::batch ||
                run.target().guarantees().atomicity == Guarantees::Atomicity::none ||
                (table.plan.exists && !table.plan.target.transactional);
            if (table.plan.job.min_rows > 0 && is_final)
                fail(ErrorKind::usage,
                     "--min-rows needs a load that can be taken back, which this one of table {} "
                     "cannot; load into staging first",
                     shown(table.plan.target.name));
        }
        if (run.input().target.can.is_write_only) check_in_source(run);
        load.write();
        std::ranges::for_each(run.tables, check_min_rows);
        run.inspector->release_source();
        StateChanges state = cursor_changes(run);
        for (const TableRun& table : run.tables) run.report_rows(table);
        if (add_state) add_state(state);
        run.rejects.flush();
        load.commit(state);
    } catch (...) {
        load.abort();
        throw;
    }
    for (const TableRun& table : run.tables) run.observer.entered(table.number, Stage::done);
}

}  // namespace rowhaul
