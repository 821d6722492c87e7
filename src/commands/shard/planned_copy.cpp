#include "commands/shard/planned_copy.hpp"

namespace rowhaul {

ShardTarget& shards_of(const Run& run) {
    auto* shards = run.target().part<ShardTarget>();
    if (shards == nullptr)
        fail(ErrorKind::usage, "{} takes no shards; use `rowhaul copy`",
             run.target().types().can.engine);
    return *shards;
}

std::set<std::size_t> missing_shards(Run& run, const ShardPlan& plan) {
    auto written = shards_of(run).written(run);
    std::set<std::size_t> missing;
    for (const TableInput& table : run.input().tables) {
        const auto& shard_of = plan.find(table.source.name)->shard_of;
        for (std::size_t chunk = 0; chunk < shard_of.size(); ++chunk) {
            if (!std::ranges::binary_search(written[table.target_name], chunk))
                missing.insert(shard_of[chunk]);
        }
    }
    return missing;
}

void choose_planned_tables(Run& run, const ShardPlan& plan) {
    run.rejects.rule_out();
    choose_tables(run, {.has_many_writers = true},
                  [&](const TableName& source) { return plan.find(source) != nullptr; });
    run.inspector->input().command = plan.id;
    for (const ShardedTable& table : plan.tables) {
        const auto is_it = [&](const TableInput& found) {
            return found.source.name == table.source;
        };
        if (std::ranges::none_of(run.input().tables, is_it))
            fail("the source has no table {}, which is in the plan", shown(table.source));
    }
}

void describe_planned_sources(Run& run, const ShardPlan& plan, bool joins, bool in_parallel) {
    SourceEndpoint& source = *run.sessions.ends().source;
    const auto take = [&](const Sources& readers, SnapshotRequest request) {
        // Another machine may know the server by another name, and a restart changes its place.
        const bool is_same_place = readers[0]->place_of({}) == plan.source_place;
        if (source.name() != plan.source_name && !is_same_place)
            fail("it is not the plan's, which is {}", plan.source_name);
        if (!joins || plan.snapshot.empty()) return source.snapshot(readers, request);
        request.joins = plan.snapshot;
        try {
            // After a restart, the snapshot's name could be that of another.
            if (!is_same_place) fail("the server has restarted");
            return source.snapshot(readers, request);
        } catch (const Error& error) {
            if (error.is_outside_fault()) throw;
            fail(
                "cannot join the plan's snapshot: {}; `rowhaul shard plan --hold` must stay up, "
                "and the tables unaltered, until all shards are in, so make a new plan",
                error.what());
        }
    };
    run.inspector->describe_sources(run.budget, in_parallel, take);
    for (TableInput& table : run.inspector->input().tables)
        table.profiles = plan.find(table.source.name)->profiles;
}

void lay_out_chunks(Run& run, const ShardPlan& plan) {
    shards_of(run).lay_out(run, [&](const TableRun& table) {
        return plan.find(table.plan.source_table.name)->shard_of.size();
    });
}

}  // namespace rowhaul
