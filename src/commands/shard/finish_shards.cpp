#include "base/units.hpp"
#include "commands/shard/planned_copy.hpp"
#include "commands/shard/shard.hpp"
#include "connectors/registry.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/run_loop.hpp"

namespace rowhaul {
namespace {

void require_all_shards(Run& run, const ShardPlan& plan) {
    shards_of(run).require_prepared(run);
    const auto missing = missing_shards(run, plan);
    if (missing.empty()) return;
    fail("not all shards are in; nothing was published. Run these with `rowhaul shard run`: {}",
         join(missing, ", ", [](std::size_t shard) { return std::to_string(shard); }));
}

void require_at_rest(Source& source, const TableRun& table) {
    const std::uint64_t now = source.count(table.source);
    if (now == table.rows.read) return;
    fail(
        "the source was not at rest: it has {} rows, and the shards loaded {}; stop its writers "
        "and make a new plan",
        format_count(now), format_count(table.rows.read));
}

/// An ordinary copy whose work tables are full already.
void attempt_finish(Run& run, const ShardPlan& plan) {
    choose_planned_tables(run, plan);
    ShardTarget& shards = shards_of(run);
    if (!run.retry.pending) {
        require_all_shards(run, plan);
        // The holder of the snapshot takes a moment to see that the last shard is in.
        shards.take_over(run);
    }
    if (!claim_targets(run)) return;
    describe_planned_sources(run, plan, false, true);
    plan_load(run);
    lay_out_chunks(run, plan);
    require_all_shards(run, plan);
    for (const Segment& chunk : shards.counts(run)) count_segment(run, chunk, false);
    const auto load = shards.begin_publishing(run);
    for (const TableRun& table : run.tables) {
        if (plan.snapshot.empty())
            table.doing("", [&] { require_at_rest(*run.readers()[0], table); });
    }
    load_tables(run, *load);
}

}  // namespace

Report finish_shards(const std::string& plan_text, const JobSpec& local, Observer& observer,
                     const std::stop_token& cancel) {
    return reported(local, [&](Report& report) {
        const ShardPlan plan = read_shard_plan(plan_text, local);
        RunLoop(open_endpoints(plan.job), plan.job, observer, cancel, report).run([&](Run& run) {
            attempt_finish(run, plan);
        });
    });
}

}  // namespace rowhaul
