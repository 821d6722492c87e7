#include "connectors/clickhouse/load/load.hpp"

#include "base/fail_point.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/load/merge.hpp"
#include "connectors/clickhouse/load/staging.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "pipeline/changes/editable_table.hpp"
#include "pipeline/checks.hpp"
#include "pipeline/compare/absent_rows.hpp"
#include "plan/job_rules.hpp"
#include "sql/source/sql_source.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr auto published_token = "published";

class LoadHistory : public TargetHistory {
public:
    LoadHistory(std::shared_ptr<Server> server, Lifespan source)
        : server_(std::move(server)), source_(source) {}

    std::string clean_up(const Error& error, const RetryState& retry, Report&) override {
        const bool is_interrupted =
            error.kind() == ErrorKind::transient || error.kind() >= ErrorKind::cancelled;
        if (retry.pending)
            return is_interrupted
                       ? "; the load may be committed but not yet show whole, so run the same "
                         "command again, which finishes it"
                       : "";
        if (resumable.empty()) return {};

        if (source_ == Lifespan::lasting &&
            (is_interrupted ||
             std::chrono::steady_clock::now() - started_ > std::chrono::minutes(1)))
            return "; the same command resumes it, or `rowhaul leftovers TARGET --remove` drops "
                   "its work tables";
        tidy_up(Link(server_, Side::target), [&](Link& link) {
            Locks locks(link);
            for (const auto& [table, work] : resumable) {
                if (locks.take(lock_id(link, table))) drop_helpers(link, work.schema, work.name);
            }
        });
        return {};
    }

    /// The work tables that have a ledger, by their tables.
    std::map<TableName, TableName> resumable;

private:
    std::shared_ptr<Server> server_;
    Lifespan source_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

class ServerLoad : public Repair {
public:
    ServerLoad(Run& run, TargetSession& target)
        : run_(run),
          target_(target),
          link_(target.link),
          entries_(run.tables.size()),
          history_(run.retry.history_as<LoadHistory>(target.server,
                                                     run.sessions.ends().source->lifespan())) {}
    ServerLoad(const ServerLoad&) = delete;

    ~ServerLoad() override {
        target_.uncommitted_counts.clear();
        const bool is_decided = is_committed_ || run_.retry.pending;
        tidy_up(link_, [&](Link& link) {
            for (const Entry& entry : entries_) {
                if (!entry.work) continue;
                const TablePlan& plan = entry.work->table().plan;
                if (entry.work->has_ledger() && !is_decided)
                    history_.resumable[plan.target.name] = plan.work;
            }
            for (const Entry& entry : entries_) {
                if (entry.work && (is_decided || !entry.work->has_ledger())) entry.work->drop(link);
            }
            for (const std::string& sql : is_decided ? Strings() : undoing_) link.execute(sql);
        });
    }

    void delete_rows(TableRun& table, const Scan&, const ReadRows& read) override {
        note_absent(table, [&](const std::vector<Column>& columns, const auto& take) {
            for (const auto reader = read(columns); const auto batch = reader->next();)
                take(*batch);
        });
    }

    void write() override {
        std::vector<WorkTable*> works;
        for (TableRun& table : run_.tables) {
            if (table.left_alone) continue;
            table.doing("", [&] {
                works.push_back(&*prepare(table).work);
                const TablePlan& plan = table.plan;
                const bool is_repair = run_.input().options.merges_by_default;
                if (!is_repair && looks_for_deletes(plan.job) && plan.mode != Mode::replace &&
                    plan.has_rows != false)
                    note_absent(table, [&](const auto&, const auto& take) {
                        find_absent_rows(run_, table, take);
                    });
            });
        }
        stage_rows(run_, target_.server, works);
        confirm_samples(run_, ddl_);
        fail_point("loaded");
        fail_point("staged");
        for (WorkTable* work : works) {
            work->table().doing("", [&] {
                Draft& draft = *entries_[work->table().number].draft;
                check(*work);
                merge(run_, *target_.connection, *work, draft);
                const Table& table = work->table().plan.target;
                target_.uncommitted_counts[table.name] = [&] {
                    return draft.count(table.end_column);
                };
                fail_point("table-applied");
            });
        }
    }

    void commit(const StateChanges& state) override {
        LoadNote note{run_.input().command, true, run_.report.tables};
        std::vector<Draft*> drafts;
        for (const TableRun& table : run_.tables) {
            if (auto& draft = entries_[table.number].draft) drafts.push_back(&*draft);
            const Mode mode = table.plan.mode;
            note.is_repeatable &= table.cursor || table.plan.job.new_files ||
                                  (mode != Mode::fresh && mode != Mode::append);
        }
        const auto edits = target_.journal.prepare(drafts);
        run_.sessions.shielded([&] {
            target_.journal.commit(drafts, edits, state, note, [&](Journal::Stage stage) {
                run_.retry.pending.reset();
                if (stage != Journal::Stage::undecided) run_.retry.pending = {run_.report};
                if (stage == Journal::Stage::published) run_.retry.pending->token = published_token;
            });
        });
        run_.retry.pending.reset();
        is_committed_ = true;
    }

    void abort() override {
        for (TableReport& table : run_.report.tables) table.rows = {};
    }

private:
    struct Entry {
        std::optional<Draft> draft;
        std::optional<WorkTable> work;
    };

    Entry& prepare(TableRun& table) {
        Entry& entry = entries_[table.number];
        const TablePlan& plan = table.plan;
        if (entry.draft) return entry;
        for (const Column& column : plan.added) {
            link_.execute(alter_statement(target_.connection->dialect(), plan.target,
                                          {Alteration::Form::add_column, {}, column}));
            undoing_.push_back(alter_statement(target_.connection->dialect(), plan.target,
                                               {Alteration::Form::drop_column, column.name}));
            run_.note(
                formatted("column {} is added to table {}", column.name, shown(plan.target.name)));
        }
        plan.exists ? entry.draft.emplace(link_, stored_table(link_, plan.target.name), RowKey())
                    : entry.draft.emplace(link_, plan.target,
                                          new_table_definition(target_, plan, plan.target));
        entry.work.emplace(link_, table, *entry.draft, ddl_);
        return entry;
    }

    /// `find` gets the columns of a row's identity, and what takes their values on any thread.
    void note_absent(TableRun& table, const auto& find) {
        const auto columns = columns_named(table.plan.target.columns, table.plan.identity());
        const std::string absent = prepare(table).draft->helper(absent_role, columns);
        std::mutex mutex;
        std::vector<Batch> held;
        std::size_t bytes = 0;
        // They may come too seldom to keep one INSERT open.
        find(columns, [&](const Batch& rows) {
            const std::scoped_lock lock(mutex);
            if (rows.rows > 0) held.push_back(rows);
            bytes += rows.memory();
            if (bytes < 8 * mebibyte) return;
            insert_rows(link_, absent, columns, std::exchange(held, {}));
            bytes = 0;
        });
        insert_rows(link_, absent, columns, held);
    }

    void check(const WorkTable& work) const {
        const TablePlan& plan = work.table().plan;
        QueryingSource source(target_.connection);
        require_checks(plan, {source, plan.stored_columns(), [&](const std::string& condition) {
                                  return Scan{.query = formatted(
                                                  "SELECT * FROM {} AS {} WHERE {}", work.name(),
                                                  quote_name(plan.target.name.name), condition),
                                              .parameters = plan.job.params};
                              }});
    }

    Run& run_;
    TargetSession& target_;
    Link& link_;
    const TableDdl ddl_ = [this](const TablePlan& plan, const Table& defined) {
        return Strings{table_definition(target_.connection->dialect(), defined,
                                        partition_key_asked(plan), "")};
    };
    std::vector<Entry> entries_;
    LoadHistory& history_;
    /// They drop the columns that it has added.
    Strings undoing_;
    bool is_committed_ = false;
};

}  // namespace

std::string new_table_definition(TargetSession& target, const TablePlan& plan, const Table& table) {
    return table_definition(target.connection->dialect(), table, partition_key_asked(plan),
                            engine_in(target.link, table.name.schema, "MergeTree"));
}

std::unique_ptr<Repair> begin_load(Run& run, TargetSession& target) {
    return std::make_unique<ServerLoad>(run, target);
}

bool recover_load(Run& run, TargetSession& target) {
    const auto pending = std::exchange(run.retry.pending, std::nullopt);
    const auto& finished = target.journal.finished();
    const auto own = std::ranges::find(finished, run.input().command, &LoadNote::command);
    if (pending && (pending->token == published_token || own != finished.end()))
        return run.report = pending->report, true;
    if (own == finished.end() || own->is_repeatable) return false;
    run.report.tables = own->tables;
    run.note(
        "an interrupted run had loaded all rows, and this one only finished it: they are from that "
        "run's snapshot");
    return true;
}

}  // namespace rowhaul::clickhouse
