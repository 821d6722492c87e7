#include "core/fail.hpp"
#include "engine/fail_point.hpp"
#include "engine/outcome.hpp"
#include "plan/job_rules.hpp"
#include "rowhaul/shard.hpp"
#include "shard/planned_hooks.hpp"
#include "shard/shard_ledger.hpp"

namespace rowhaul {
namespace {

class JoiningHooks : public PlannedHooks {
public:
    using PlannedHooks::PlannedHooks;

    /// With nothing left to load, the snapshot is not needed, and may be gone.
    bool needs_snapshot = true;

    Snapshot begin_snapshot(Database& source, std::span<std::shared_ptr<Connection>> readers,
                            const SnapshotRequest& request) override {
        SnapshotRequest joined = request;
        if (needs_snapshot) joined.joins = plan().snapshot;
        return PlannedHooks::begin_snapshot(source, readers, joined);
    }
};

/// One try at a shard. It takes no lock: each chunk is claimed in the transaction that writes it.
class ShardAttempt {
public:
    ShardAttempt(const ShardPlan& plan, std::size_t shard, Run& run, Memory& memory)
        : sharded_(plan),
          shard_(shard),
          run_(run),
          memory_(memory),
          hooks_(plan),
          survey_(run.job, run.sessions, false, hooks_),
          ledger_(plan, survey_) {}
    ShardAttempt(const ShardAttempt&) = delete;
    // The tables refer to the plan.
    ~ShardAttempt() { run_.tables.clear(); }

    void go() {
        memory_.connected = true;
        end_sessions(run_.sessions, *survey_.target(), std::exchange(memory_.sessions, {}));
        ledger_.require();
        hooks_.needs_snapshot = ledger_.missing_shards().contains(shard_);
        make_same_plan();
        load(own_chunks());
        // What is left was in before, or another run of this shard has loaded it meanwhile.
        for (const Segment& chunk : ledger_.loaded(run_)) {
            if (is_own(*chunk.table, chunk.chunk) && !written_.contains({chunk.table, chunk.chunk}))
                count_segment(run_, chunk, true);
        }
        for (const TableRun& table : run_.tables) {
            run_.report_rows(table);
            run_.report.tables[table.number].chunks = std::ranges::count(shards_of(table), shard_);
            run_.observer.entered(table.number, Stage::done);
        }
        std::erase_if(run_.report.tables,
                      [](const TableReport& table) { return table.chunks == 0; });
    }

private:
    const std::vector<std::size_t>& shards_of(const TableRun& table) const {
        return sharded_.find(table.plan.source_table.name)->shard_of;
    }
    bool is_own(const TableRun& table, std::size_t chunk) const {
        return shards_of(table).at(chunk) == shard_;
    }

    void make_same_plan() {
        survey_.describe_targets();
        survey_.describe_sources(run_.budget, hooks_.needs_snapshot);
        plan_ = make_plan(run_.job, survey_.facts());
        run_.report.tables.clear();
        for (const TablePlan& planned : plan_.tables) {
            const TableRun& table = run_.tables.emplace_back(planned, run_.tables.size());
            TableReport entry = summary(planned, survey_.facts().target, false);
            const auto& shards = shards_of(table);
            if (entry.estimated_rows && !shards.empty())
                *entry.estimated_rows =
                    *entry.estimated_rows * std::ranges::count(shards, shard_) / shards.size();
            run_.report.tables.push_back(std::move(entry));
        }
        ledger_.lay_out(run_);
        run_.observer.planned(run_.report);
    }

    std::vector<ChunkTask> own_chunks() {
        std::set<ChunkId> loaded;
        for (const Segment& chunk : ledger_.loaded(run_)) loaded.emplace(chunk.table, chunk.chunk);
        std::vector<ChunkTask> tasks;
        for (TableRun& table : run_.tables) {
            for (std::size_t chunk = 0; chunk < table.split.chunks(); ++chunk) {
                if (is_own(table, chunk) && !loaded.contains({&table, chunk}))
                    tasks.push_back({&table, chunk});
            }
        }
        return tasks;
    }

    /// Each reader has a writer of its own, since a chunk is one transaction.
    void load(std::span<const ChunkTask> tasks) {
        if (tasks.empty()) return;
        if (!hooks_.needs_snapshot) fail(ErrorKind::transient, "the target has lost some rows");
        const std::size_t lanes = survey_.facts().target.can.parallel_writes
                                      ? std::min(survey_.readers().size(), tasks.size())
                                      : 1;
        Connections writers{survey_.target()};
        extend(writers, run_.sessions.open_up_to(Side::target, lanes - 1));
        std::atomic<std::size_t> next = 0;
        run_.sessions.in_parallel(writers.size(), [&](std::size_t lane) {
            for (std::size_t task = next++; task < tasks.size(); task = next++) {
                tasks[task].table->doing("writing the target", [&] {
                    load_chunk(tasks[task], survey_.readers()[lane], *writers[lane]);
                });
            }
        });
    }

    void load_chunk(const ChunkTask& task, const std::shared_ptr<Connection>& source,
                    Connection& target) {
        // What a shard has reported must outlast a crash of the server, so it writes as to a user's
        // table, unless that would check foreign keys whose parents are not there yet.
        target.begin(target.dialect().can.late_foreign_keys ? Writes::user_tables
                                                            : Writes::work_tables);
        try {
            ledger_.claim(target, *task.table, task.chunk);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::duplicate) throw;
            target.execute("ROLLBACK");
            return;
        }
        SegmentWriter writer(run_, *task.table, target);
        Segment whole{task.table, task.chunk};
        pump_rows(run_, {&task, 1},
                  {.readers = {source}, .write = [&](std::size_t, const Segment& segment) {
                       whole.digest.rows += writer.write(segment);
                       whole.zero_dates += segment.zero_dates;
                       whole.empty_values += segment.empty_values;
                       whole.zero_date_columns.insert_range(segment.zero_date_columns);
                       fail_point("segment-written");
                   }});
        ledger_.complete(target, whole);
        target.execute("COMMIT");
        ++memory_.footprint.progress;
        fail_point("segment-committed");
        const std::scoped_lock lock(run_.mutex);
        written_.emplace(task.table, task.chunk);
    }

    const ShardPlan& sharded_;
    std::size_t shard_;
    Run& run_;
    Memory& memory_;
    JoiningHooks hooks_;
    Survey survey_;
    ShardLedger ledger_;
    Plan plan_;
    std::set<ChunkId> written_;
};

}  // namespace

Report run_shard(const std::string& plan_text, std::size_t shard, const Job& local,
                 Observer& observer, const std::stop_token& cancel) {
    return reported(local, [&](Report& report) {
        const ShardPlan plan = read_shard_plan(plan_text, local);
        if (shard >= plan.shards)
            fail(ErrorKind::usage, "the plan has the shards 0 to {}, and no {}", plan.shards - 1,
                 shard);
        const Databases databases = open_databases(plan.job);
        const Job job =
            checked_job(plan.job, databases.source->syntax(), databases.target->syntax());
        const Cancellation cancellation(cancel, job.timeout);
        Rejects rejects(job);
        rejects.rule_out();
        Memory memory;
        with_retries(databases, cancellation, memory, observer, [&](Sessions& sessions) {
            report.retries = memory.retries;
            Run run{job, Budget(job), observer, sessions, rejects, report};
            ShardAttempt(plan, shard, run, memory).go();
        });
    });
}

}  // namespace rowhaul
