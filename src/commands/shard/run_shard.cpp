#include "commands/shard/planned_copy.hpp"
#include "commands/shard/shard.hpp"
#include "connectors/registry.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/run_loop.hpp"

namespace rowhaul {
namespace {

/// One try at a shard. It takes no lock: each chunk is claimed in the transaction that writes it.
class ShardAttempt {
public:
    ShardAttempt(Run& run, const ShardPlan& plan, std::size_t shard)
        : run_(run), plan_(plan), shard_(shard) {}

    void go() {
        choose_planned_tables(run_, plan_);
        ShardTarget& target = shards_of(run_);
        target.require_prepared(run_);
        // With nothing left to load, the snapshot is not needed, and may be gone.
        const bool is_missing = missing_shards(run_, plan_).contains(shard_);
        make_same_plan(is_missing);
        const auto tasks = chunks_to_write(target);
        if (!tasks.empty() && !is_missing)
            fail(ErrorKind::transient, "the target has lost some rows");
        const auto written = tasks.empty() ? std::set<ChunkId>() : target.write(run_, tasks);
        // What is left was in before, or another run of this shard has loaded it meanwhile.
        for (const Segment& chunk : target.counts(run_)) {
            if (is_own(*chunk.table, chunk.chunk) && !written.contains({chunk.table, chunk.chunk}))
                count_segment(run_, chunk, true);
        }
        for (const TableRun& table : run_.tables) {
            run_.report_rows(table);
            run_.report.tables[table.number].chunks = std::ranges::count(owners_of(table), shard_);
            run_.observer.entered(table.number, Stage::done);
        }
        std::erase_if(run_.report.tables,
                      [](const TableReport& table) { return table.chunks == 0; });
    }

private:
    const std::vector<std::size_t>& owners_of(const TableRun& table) const {
        return plan_.find(table.plan.source_table.name)->shard_of;
    }
    bool is_own(const TableRun& table, std::size_t chunk) const {
        return owners_of(table).at(chunk) == shard_;
    }

    void make_same_plan(bool reads) {
        run_.inspector->describe_targets();
        describe_planned_sources(run_, plan_, reads, reads);
        plan_as_described(run_);
        for (const TableRun& table : run_.tables) {
            TableReport& entry = run_.report.tables[table.number];
            run_.target().explain(table.plan, entry);
            auto& rows = entry.estimated_rows;
            const auto& owners = owners_of(table);
            if (rows && !owners.empty())
                *rows = *rows * std::ranges::count(owners, shard_) / owners.size();
        }
        lay_out_chunks(run_, plan_);
        run_.observer.planned(run_.report);
    }

    std::vector<ChunkTask> chunks_to_write(ShardTarget& target) {
        auto written = target.written(run_);
        std::vector<ChunkTask> tasks;
        for (TableRun& table : run_.tables) {
            for (const ChunkTask& task : all_chunks(table)) {
                if (is_own(table, task.chunk) &&
                    !std::ranges::binary_search(written[table.plan.target.name], task.chunk))
                    tasks.push_back(task);
            }
        }
        return tasks;
    }

    Run& run_;
    const ShardPlan& plan_;
    std::size_t shard_;
};

}  // namespace

Report run_shard(const std::string& plan_text, std::size_t shard, const JobSpec& local,
                 Observer& observer, const std::stop_token& cancel) {
    return reported(local, [&](Report& report) {
        const ShardPlan plan = read_shard_plan(plan_text, local);
        if (shard >= plan.shards)
            fail(ErrorKind::usage, "the plan has the shards 0 to {}, and no {}", plan.shards - 1,
                 shard);
        RunLoop(open_endpoints(plan.job), plan.job, observer, cancel, report).run([&](Run& run) {
            ShardAttempt(run, plan, shard).go();
        });
    });
}

}  // namespace rowhaul
