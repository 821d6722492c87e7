#include "sql/target/work_writers.hpp"

#include <malloc.h>

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul {

WorkWriters::WorkWriters(Run& run, SqlTarget& sql, const Checkpoints& checkpoints,
                         CreatedObjects& created_objects, const Connections& targets)
    : run_(run),
      sql_(sql),
      dialect_(sql.types()),
      checkpoints_(checkpoints),
      created_objects_(created_objects),
      targets_(targets) {
    for (const auto& target : targets) lanes_.emplace_back(*target);
}

void WorkWriters::write_all(std::span<const ChunkTask> tasks) {
    const auto write_segment = [&](std::size_t writer, const Segment& segment) {
        std::shared_lock lock(pausing_);
        write(lanes_[writer], segment);
        lock.unlock();
        free_memory(lanes_[writer].target, segment);
    };
    pump_rows(run_, tasks,
              {.readers = run_.readers(), .writers = lanes_.size(), .write = write_segment});
    commit_all();
}

/// Adding NOT NULL later would read the whole table, so it goes only when a zero date comes.
void WorkWriters::allow_zero_dates(Connection& target, const Segment& segment) {
    const TablePlan& plan = segment.table->plan;
    if (segment.zero_date_columns.empty() || plan.is_staged() || !dialect_.drops_not_null()) return;
    const std::scoped_lock lock(relaxing_);
    for (const std::size_t place : segment.zero_date_columns) {
        const Column& column = *plan.target.find(plan.written[place].name);
        if (!column.nullable_while_loading || !relaxed_.insert(&column).second) continue;
        target.execute(formatted("ALTER TABLE {} ALTER {} DROP NOT NULL",
                                 dialect_.qualified(plan.work), dialect_.quote(column.name)));
    }
}

/// A check may refuse a row, which such a database would pay for with all that is uncommitted.
std::uint64_t WorkWriters::rows_per_commit(const TablePlan& plan) const {
    const std::uint64_t usual =
        plan.is_staged() || plan.target.checks.empty() ? dialect_.sql_traits.rows_per_commit : 0;
    // Whoever asks for small chunks wants to lose little to an interruption.
    return plan.job.chunk_rows > 0 && plan.job.chunk_rows < usual ? 0 : usual;
}

void WorkWriters::commit(Lane& lane) {
    Connection& target = lane.target;
    sql_.commit_step(target, std::exchange(lane.checkpoints, {}));
    if (std::exchange(lane.is_resumable, false) && !sql_.is_in_load(target)) {
        created_objects_.has_parts = true;
        ++run_.retry.progress;
    }
    lane.is_open = false;
    lane.rows = 0;
    fail_point("segment-committed");
}

void WorkWriters::write(Lane& lane, const Segment& segment) {
    Connection& target = lane.target;
    TableRun& table = *segment.table;
    std::optional<SegmentWriter>& writer = lane.writer;
    allow_zero_dates(target, segment);
    if (lane.is_open && rows_per_commit(table.plan) == 0) commit(lane);
    const bool is_first = !std::exchange(lane.is_open, true);
    if (is_first) {
        sql_.begin_step(target);
        lane.begun = std::chrono::steady_clock::now();
    }
    if (!writer || &writer->table() != &table) writer.emplace(run_, table, target);
    std::int64_t first_id = 0;
    if (table.locator == Locator::row_id) {
        first_id = 1 + target
                           .query(formatted("SELECT max({}) FROM {}",
                                            *dialect_.hidden_row_id(table.plan.target),
                                            dialect_.qualified(table.plan.work)))
                           .at(0)
                           .integer(0);
    }
    const auto start_over = [&] {
        target.execute("ROLLBACK");
        sql_.begin_step(target);
    };
    const std::uint64_t stored = sql_.is_in_load(target) || !is_first
                                     ? writer->write(segment)
                                     : writer->write_alone(segment, start_over);
    fail_point("segment-written");
    lane.checkpoints.push_back(checkpoints_.adding(
        table_id(table.plan.target.name),
        {segment.chunk, segment.first, segment.digest, stored, segment.ends_chunk, first_id},
        table.locator == Locator::transaction));
    lane.is_resumable |= table.plan.reads_chunks();
    lane.rows += stored;
    // An interruption loses no more than seconds of work.
    if (lane.rows >= rows_per_commit(table.plan) ||
        std::chrono::steady_clock::now() - lane.begun > std::chrono::seconds(10))
        commit(lane);
}

void WorkWriters::commit_all() {
    if (std::ranges::none_of(lanes_, &Lane::is_open)) return;
    run_.sessions.for_each(lanes_.size(), targets_, [&](std::size_t writer, Connection&) {
        if (lanes_[writer].is_open) commit(lanes_[writer]);
    });
}

void WorkWriters::free_memory(Connection& target, const Segment& written) {
    constexpr std::uint64_t rows_per_pause = 2'000'000;
    const TablePlan& plan = written.table->plan;
    const MaybeSql freeing = plan.is_staged() ? std::nullopt : dialect_.free_memory(plan.target);
    if (!freeing || sql_.is_in_load(target)) return;
    rows_since_pause_ += count_rows(written.batches);
    if (rows_since_pause_ < rows_per_pause) return;
    rows_since_pause_ = 0;
    const std::scoped_lock lock(pausing_);
    commit_all();
    try {
        target.execute(*freeing);
    } catch (const Error& error) {
        if (error.is_outside_fault()) throw;
    }
    // A database within this process frees it to the same heap.
    malloc_trim(0);
}

}  // namespace rowhaul
