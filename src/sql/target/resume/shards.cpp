#include "sql/target/resume/shards.hpp"

#include <nlohmann/json.hpp>

#include "base/fail_point.hpp"
#include "plan/helper_names.hpp"
#include "sql/source/sql_source.hpp"
#include "sql/target/load.hpp"
#include "sql/target/resume/helper_tables.hpp"
#include "sql/target/segment_writer.hpp"
#include "sql/target/work_tables.hpp"

namespace rowhaul {
namespace {

std::string subject_of(const TableRun& table) {
    return table_id(table.plan.target.name);
}

[[noreturn]] void fail_gone() {
    fail(
        "the plan's work tables are not in the target: it is finished already, or another load of "
        "its tables or `rowhaul leftovers` has removed them");
}

/// Shards share a run's ledger. A chunk is one entry there, and commits whole.
class SqlShards : public ShardTarget {
public:
    explicit SqlShards(SqlTarget& sql) : sql_(sql), target_(*sql.connection()) {}

    void prepare(Run& run, const Budget& budget, const std::function<void()>& ready) override {
        target_.open_for_writing();
        WorkTables work(run, sql_, history_of(run).created_objects);
        work.prepare(budget);
        ready();
        work.keep();
    }

    void require_prepared(Run& run) override {
        sql_.end_earlier_sessions();
        if (!run.inspector->exists(checkpoints_of(run.input()))) fail_gone();
    }

    void lay_out(Run& run, const std::function<std::size_t(const TableRun&)>& chunks) override {
        require_prepared(run);
        const auto notes = checkpoints(run).notes(target_);
        for (TableRun& table : run.tables) {
            const auto note = notes.find(subject_of(table));
            if (note == notes.end() || !run.inspector->exists(table.plan.first_stop())) fail_gone();
            const auto chunking = chunking_in_note(ddl_by(sql_.types()), table, note->second);
            if (!chunking || chunking->split.chunks() != chunks(table)) {
                fail(
                    "table {}: its definition, or the plan file, has changed since `shard plan`; "
                    "make a new plan",
                    shown(table.plan.target.name));
            }
            table.split = chunking->split;
            table.locator = chunking->locator;
            table.has_checkpoints = false;
        }
    }

    /// Each reader has a writer of its own, since a chunk is one transaction.
    std::set<ChunkId> write(Run& run, std::span<const ChunkTask> tasks) override {
        const std::size_t lanes =
            sql_.types().can.parallel_writes ? std::min(run.readers().size(), tasks.size()) : 1;
        Connections writers{sql_.connection()};
        extend(writers, sql_.open_more(run.sessions, lanes - 1));
        std::set<ChunkId> written;
        std::atomic<std::size_t> next = 0;
        run.sessions.in_parallel(writers.size(), [&](std::size_t lane) {
            for (std::size_t number = next++; number < tasks.size(); number = next++) {
                const ChunkTask& task = tasks[number];
                task.table->doing("writing the target", [&] {
                    if (!write_chunk(run, task, run.readers()[lane], *writers[lane])) return;
                    const std::scoped_lock lock(run.mutex);
                    written.emplace(task.table, task.chunk);
                });
            }
        });
        return written;
    }

    std::map<TableName, std::vector<std::size_t>> written(Run& run) override {
        auto saved = checkpoints(run).saved(target_);
        std::map<TableName, std::vector<std::size_t>> chunks;
        for (const TableInput& table : run.input().tables)
            chunks[table.target_name] =
                collect(saved[table_id(table.target_name)], &Checkpoint::chunk);
        return chunks;
    }

    std::vector<Segment> counts(Run& run) override {
        auto saved = checkpoints(run).saved(target_);
        std::vector<Segment> chunks;
        for (TableRun& table : run.tables) {
            for (const Checkpoint& checkpoint : saved[subject_of(table)]) {
                const auto note = nlohmann::json::parse(checkpoint.note);
                chunks.push_back({.table = &table,
                                  .chunk = checkpoint.chunk,
                                  .digest = checkpoint.digest,
                                  .zero_dates = note.at("zero_dates"),
                                  .empty_values = note.at("empty_values"),
                                  .zero_date_columns = note.at("nulled_columns")});
            }
        }
        return chunks;
    }

    void take_over(Run& run) override {
        const TableName name = checkpoints_of(run.input());
        run.sessions.lock(name, [&] { return sql_.try_lock(name); }, std::chrono::seconds(10));
    }

    std::unique_ptr<Load> begin_publishing(Run& run) override {
        for (const TableRun& table : run.tables) {
            table.doing("", [&] {
                const Table work = target_.describe(table.plan.first_stop());
                if (count_rows(target_, {work}) != table.rows.read)
                    fail(
                        "its work table does not have the rows that the shards loaded; make a new "
                        "plan");
                drop_early_foreign_keys(target_, work);
            });
        }
        return begin_sql_load(run, sql_, WorkTableRows::loaded_by_shards);
    }

private:
    Checkpoints checkpoints(const Run& run) const {
        return {sql_.types(), checkpoints_of(run.input())};
    }

    /// False if another process has committed it. One that has only claimed it is waited for.
    bool write_chunk(Run& run, const ChunkTask& task, const std::shared_ptr<Source>& source,
                     Connection& target) const {
        const std::string subject = subject_of(*task.table);
        // What a shard has reported must outlast a crash of the server, so it writes as to a user's
        // table, unless that would check foreign keys whose parents are not there yet.
        target.begin(target.dialect().can.late_foreign_keys ? Writes::user_tables
                                                            : Writes::work_tables);
        try {
            target.execute(
                checkpoints(run).adding(subject, {.chunk = task.chunk, .ends_chunk = true}));
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::duplicate) throw;
            target.execute("ROLLBACK");
            return false;
        }
        SegmentWriter writer(run, *task.table, target);
        Segment whole{task.table, task.chunk};
        const auto add = [&](std::size_t, const Segment& segment) {
            whole.digest.rows += writer.write(segment);
            whole.zero_dates += segment.zero_dates;
            whole.empty_values += segment.empty_values;
            whole.zero_date_columns.insert_range(segment.zero_date_columns);
            fail_point("segment-written");
        };
        pump_rows(run, {&task, 1}, {.readers = {source}, .write = add});
        const nlohmann::json note{{"zero_dates", whole.zero_dates},
                                  {"empty_values", whole.empty_values},
                                  {"nulled_columns", whole.zero_date_columns}};
        checkpoints(run).complete(target, subject,
                                  {.chunk = task.chunk,
                                   .digest = whole.digest,
                                   .stored = whole.digest.rows,
                                   .note = note.dump()});
        target.execute("COMMIT");
        ++run.retry.progress;
        fail_point("segment-committed");
        return true;
    }

    SqlTarget& sql_;
    Connection& target_;
};

}  // namespace

std::shared_ptr<ShardTarget> shard_part(SqlTarget& target) {
    return std::make_shared<SqlShards>(target);
}

}  // namespace rowhaul
