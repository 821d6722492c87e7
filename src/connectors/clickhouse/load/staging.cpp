#include "connectors/clickhouse/load/staging.hpp"

#include "base/fail_point.hpp"
#include "connectors/clickhouse/connection.hpp"
#include "connectors/clickhouse/writer.hpp"

namespace rowhaul::clickhouse {
namespace {

/// One writer. It sends many segments by one INSERT, since each makes a part that the server must
/// merge.
class Lane {
public:
    Lane(Run& run, const std::shared_ptr<Server>& server)
        : run_(run), connection_(std::make_shared<Connection>(server, Side::target)) {
        run.sessions.include(connection_);
    }

    void write(WorkTable& work, const Segment& segment) {
        for (const Reject& refused : segment.refused) run_.reject(work.table(), refused);
        if (work_ != &work) {
            flush(true);
            work_ = &work;
            inserter_.emplace(connection_->link, work.name(), work.columns());
        }
        if (segments_.empty()) begun_ = std::chrono::steady_clock::now();
        for (const Batch& batch : segment.batches) inserter_->add(batch);
        segments_.push_back(
            {segment.chunk, segment.first, segment.digest, count_rows(segment.batches)});
        // Whoever asks for small chunks wants to lose little to an interruption.
        if (inserter_->is_full() || work.table().plan.job.chunk_rows > 0 ||
            std::chrono::steady_clock::now() - begun_ > std::chrono::seconds(10))
            flush(false);
    }

    /// A table that needs only one INSERT is not worth a ledger.
    void flush(bool is_last) {
        if (segments_.empty()) return;
        work_->table().doing("writing the target", [&] {
            inserter_->flush();
            fail_point("segment-written");
            if (!work_->table().plan.reads_chunks() ||
                (is_last && work_->table().split.chunks() == 1))
                return;
            work_->record(connection_->link, segments_, run_.sessions.ends().source->name());
            ++run_.retry.progress;
            fail_point("segment-committed");
        });
        segments_.clear();
    }

private:
    Run& run_;
    std::shared_ptr<Connection> connection_;
    WorkTable* work_ = nullptr;
    std::optional<Inserter> inserter_;
    std::vector<Checkpoint> segments_;
    std::chrono::steady_clock::time_point begun_;
};

void split_table(Run& run, TableRun& table) {
    const TablePlan& plan = table.plan;
    // Chunks would scan the table for the few rows that a cursor finds by its index.
    if (!plan.reads_chunks() || (table.source.cursor && plan.job.split_by.empty())) return;
    table.split = split_in_any_order(*run.readers()[0], plan.source_table, table.source,
                                     plan.job.split_by, run.budget);
}

}  // namespace

void stage_rows(Run& run, const std::shared_ptr<Server>& server,
                std::span<WorkTable* const> works) {
    SavedSegments saved;
    std::map<const TableRun*, WorkTable*> work_of;
    for (WorkTable* work : works) {
        TableRun& table = work->table();
        work_of[&table] = work;
        table.doing("", [&] { saved[&table] = work->open(); });
        if (saved[&table].empty())
            table.doing("reading the source", [&] { split_table(run, table); });
    }
    fail_point("created");
    const auto checks =
        check_chunks(run, collect(works, [](WorkTable* work) { return &work->table(); }), saved);
    for (WorkTable* work : works)
        work->table().doing("writing the target", [&] { work->keep_only(checks); });
    std::deque<Lane> lanes;
    while (lanes.size() < run.budget.jobs) lanes.emplace_back(run, server);
    const auto write = [&](std::size_t lane, const Segment& segment) {
        lanes[lane].write(*work_of.at(segment.table), segment);
    };
    pump_rows(run, unfinished(checks),
              {.readers = run.readers(),
               .writers = lanes.size(),
               .segment_rows = 2 * run.budget.batch.rows,
               .write = write,
               // The server gives up on a request that is silent for long.
               .pause = [&](std::size_t lane) { lanes[lane].flush(false); },
               .keeps_lanes = true});
    run.sessions.in_parallel(lanes.size(), [&](std::size_t lane) { lanes[lane].flush(true); });
}

}  // namespace rowhaul::clickhouse
