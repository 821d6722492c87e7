#include "connectors/iceberg/load/load.hpp"

#include "base/fail_point.hpp"
#include "connectors/iceberg/load/merge.hpp"
#include "connectors/iceberg/source.hpp"
#include "connectors/iceberg/table/row_edits.hpp"
#include "pipeline/checks.hpp"
#include "pipeline/compare/absent_rows.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul::iceberg {

using Outcome = TableCommit::Outcome;

struct CatalogLoad::Entry {
    WorkingTable* table = nullptr;
    Staged staged;
    KeyIndex doomed;
    /// The catalog could not stage it, so it is there before it has its rows.
    bool is_made_early = false;
    bool is_done = false;
    /// What the staged rows rest on, and the counts before they were merged.
    Metadata base;
    RowCounts counts;
    std::size_t rejected_keys = 0;
};

CatalogLoad::CatalogLoad(Run& its_run, OpenTables& its_tables, CatalogState& state)
    : run(its_run), tables(its_tables), state_(state), entries_(run.tables.size()) {}

CatalogLoad::~CatalogLoad() {
    for (const TableRun& table : run.tables) {
        const Entry& entry = entries_[table.number];
        if (entry.is_done || entry.base.name.name.empty()) continue;
        tables.forget(entry.base.name);
        if (entry.is_made_early)
            storage::quietly([&] { tables.catalog().lasting().drop(entry.base.name, true); });
    }
}

Staged& CatalogLoad::staged(const TableRun& table) {
    return entries_[table.number].staged;
}

WorkingTable& CatalogLoad::prepare(const TableRun& table) {
    Entry& entry = entries_[table.number];
    if (entry.table != nullptr) return *entry.table;
    const TablePlan& plan = table.plan;
    const TableName name = name_of(table);
    table.doing("", [&] {
        if (plan.exists || name != plan.target.name) {
            entry.table = &tables.open(name);
        } else {
            const Json creation = creation_for(plan);
            auto made = tables.catalog().stage(name, creation);
            if (!made)
                fail(ErrorKind::busy, "another load has made it meanwhile; nothing was done");
            entry.is_made_early = !made->is_staged;
            entry.table = &tables.adopt(std::move(*made), creation);
        }
        entry.base = entry.table->metadata();
        require_format_2(entry.base);
        add_planned_columns(entry.table->metadata(), plan);
        for (const Column& column : plan.added)
            run.note(formatted("column {} is added to table {}", column.name, shown(name)));
    });
    return *entry.table;
}

void CatalogLoad::delete_rows(TableRun& table, const Scan&, const ReadRows& read) {
    const Fields fields = prepare(table).metadata().fields_named(table.plan.identity());
    for (const auto reader = read(collect(fields, &Field::column));
         const auto batch = reader->next();)
        entries_[table.number].doomed.add(key_entries(*batch, fields.size()));
}

void CatalogLoad::stage() {
    for (TableRun& table : run.tables) {
        const TablePlan& plan = table.plan;
        if (table.left_alone) continue;
        prepare(table);
        const bool is_repair = run.input().options.merges_by_default;
        if (is_repair || !looks_for_deletes(plan.job) || plan.mode == Mode::replace ||
            plan.has_rows == false)
            continue;
        table.doing("", [&] {
            find_absent_rows(run, table, [&](const Batch& keys) {
                entries_[table.number].doomed.add(key_entries(keys, plan.key.size()));
            });
        });
    }
    lake::write_tables(run, [&](TableRun& table) {
        return staging_of(run, table, prepare(table), staged(table));
    });
}

void CatalogLoad::write() {
    stage();
    for (TableRun& table : run.tables) {
        Entry& entry = entries_[table.number];
        entry.is_done = table.left_alone;
        entry.counts = table.rows;
        entry.rejected_keys = table.rejected_keys.size();
    }
    fail_point("loaded");
    rejects_ = run.rejects.mark();
    merge_all();
    for (const TableRun& table : run.tables) table.doing("", [&] { check(table); });
}

void CatalogLoad::check(const TableRun& table) {
    const TablePlan& plan = table.plan;
    const Entry& entry = entries_[table.number];
    if (plan.job.checks.empty() || table.left_alone) return;
    std::deque<LiveFile> files;
    for (const DataFile& file : entry.staged.files) files.push_back({file});
    const auto source =
        source_of_files(*entry.table, collect(files, [](const LiveFile& file) { return &file; }));
    require_checks(plan, {*source, plan.written, [&](const std::string& condition) {
                              return Scan{.filter = condition,
                                          .parameters = plan.job.params,
                                          .origins = plan.origins()};
                          }});
}

void CatalogLoad::merge_all() {
    for (TableRun& table : run.tables) {
        Entry& entry = entries_[table.number];
        if (!entry.is_done)
            table.doing("", [&] { merge(run, table, *entry.table, entry.staged, entry.doomed); });
    }
}

/// The staged files hold for the new snapshot too, unless what the plan rests on has changed.
void CatalogLoad::open_again(const TableRun& table) {
    Entry& entry = entries_[table.number];
    const Metadata& base = entry.base;
    if (base.is_staged) {
        if (tables.catalog().load(base.name))
            fail(ErrorKind::busy, "table {}: another load has made it meanwhile", shown(base.name));
        entry.table = &tables.adopt(base);
        return;
    }
    entry.table = &tables.reopen(base.name);
    Metadata& now = entry.table->metadata();
    if (now.uuid != base.uuid || now.schema_json() != base.schema_json() ||
        now.last_field_id != base.last_field_id ||
        CatalogState::own_state(now) != CatalogState::own_state(base) ||
        (table.plan.mode == Mode::fresh && entry.table->has_rows()))
        fail_overtaken(base.name);
    add_planned_columns(now, table.plan);
}

void CatalogLoad::commit(const StateChanges& state) {
    const bool is_sync = std::ranges::contains(state.stored, sync_kind, &StateRow::kind) ||
                         std::ranges::contains(state.updated, sync_kind, &StateRow::kind);
    CatalogState::Outcomes outcomes;
    try {
        for (std::size_t retries = 0;; ++retries) {
            std::vector<WorkingTable*> open;
            StateChanges left = state;
            for (const TableRun& table : run.tables) {
                const Entry& entry = entries_[table.number];
                if (!entry.is_done) amend(open.emplace_back(entry.table)->metadata());
                if (!entry.is_done || table.left_alone) continue;
                std::erase(left.emptied, entry.base.name);
                std::erase_if(left.stored,
                              [&](const StateRow& row) { return row.table == entry.base.name; });
            }
            bool are_done = false;
            run.sessions.shielded([&] { are_done = state_.commit(open, left, outcomes); });
            for (Entry& entry : entries_)
                entry.is_done = entry.is_done || outcomes[entry.base.name] == Outcome::done;
            if (are_done) return fail_point("committed");
            // A sync's next attempt takes back what is in.
            if (is_sync || retries == 10)
                fail(ErrorKind::transient, "another writer keeps changing the target's tables");
            // The rejects of a table that is done must stay.
            const bool has_rejects = run.rejects.count() > rejects_->count;
            if (has_rejects && open.size() != static_cast<std::size_t>(std::ranges::count(
                                                  entries_, false, &Entry::is_done)))
                fail(ErrorKind::transient, "another writer has changed a table meanwhile");
            run.rejects.return_to(*rejects_);
            for (TableRun& table : run.tables) {
                const Entry& entry = entries_[table.number];
                if (entry.is_done) continue;
                table.rows = entry.counts;
                table.rejected_keys.resize(entry.rejected_keys);
                open_again(table);
            }
            merge_all();
            for (const TableRun& table : run.tables) run.report_rows(table);
            run.rejects.flush();
        }
    } catch (const Error& error) {
        fail_partly(error, outcomes, is_sync);
    }
}

void CatalogLoad::fail_partly(const Error& error, const CatalogState::Outcomes& outcomes,
                              bool is_sync) {
    std::map<Outcome, Strings> names;
    bool is_repeatable = true;
    for (const TableRun& table : run.tables) {
        Entry& entry = entries_[table.number];
        const auto found = outcomes.find(entry.base.name);
        if (found == outcomes.end() ||
            (found->second != Outcome::done && found->second != Outcome::in_doubt))
            continue;
        entry.is_done = true;
        names[found->second].push_back(shown(table.plan.target.name));
        const Mode mode = table.plan.mode;
        is_repeatable &= table.cursor || table.plan.job.new_files ||
                         (mode != Mode::fresh && mode != Mode::append);
    }
    if (is_sync || names.empty()) fail(error.kind(), "{}", error.what());
    run.retry.has_effects |= !is_repeatable;
    const auto told = [&](Outcome outcome, std::string_view words) {
        return names[outcome].empty() ? ""
                                      : formatted("; {} {}", words, join(names[outcome], ", "));
    };
    fail(error.kind(), "{}{}{}", error.what(), told(Outcome::done, "the load is committed for"),
         told(Outcome::in_doubt,
              "look at the snapshots before you run it again, since it may be committed for"));
}

}  // namespace rowhaul::iceberg
