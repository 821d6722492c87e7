#include "shard/planned_hooks.hpp"

#include "core/fail.hpp"

namespace rowhaul {

void PlannedHooks::named(Facts& facts) {
    facts.command = plan_.id;
    facts.sharded = true;
    for (const ShardedTable& table : plan_.tables) {
        const auto is_it = [&](const TableFacts& found) {
            return found.source.name == table.source;
        };
        if (std::ranges::none_of(facts.tables, is_it))
            fail("the source has no table {}, which is in the plan", shown(table.source));
    }
}

Snapshot PlannedHooks::begin_snapshot(Database& source,
                                      std::span<std::shared_ptr<Connection>> readers,
                                      const SnapshotRequest& request) {
    // Another machine may know the server by another name, and a restart changes its place.
    if (source.name() != plan_.source_name && readers[0]->place_of({}) != plan_.source_place)
        fail("it is not the plan's, which is {}", plan_.source_name);
    if (request.joins.empty()) return source.begin_snapshot(readers, request);
    try {
        // After a restart, the snapshot's name could be that of another.
        if (readers[0]->place_of({}) != plan_.source_place) fail("the server has restarted");
        return source.begin_snapshot(readers, request);
    } catch (const Error& error) {
        if (error.is_outside_fault()) throw;
        fail(
            "cannot join the plan's snapshot: {}; `rowhaul shard plan --hold` must stay up, and "
            "the tables unaltered, until all shards are in, so make a new plan",
            error.what());
    }
}

void PlannedHooks::described(Facts& facts) {
    for (TableFacts& table : facts.tables) table.profiles = plan_.find(table.source.name)->profiles;
}

}  // namespace rowhaul
