#pragma once

#include "commands/shard/shard_plan.hpp"
#include "pipeline/prepare.hpp"
#include "pipeline/pump.hpp"

namespace rowhaul {

ShardTarget& shards_of(const Run& run);
/// Those that have a chunk which is not in.
std::set<std::size_t> missing_shards(Run& run, const ShardPlan& plan);

// These make a run come to the plan that `shard plan` came to.

void choose_planned_tables(Run& run, const ShardPlan& plan);
/// Within the plan's snapshot, if it has one and `joins`.
void describe_planned_sources(Run& run, const ShardPlan& plan, bool joins, bool in_parallel);
void lay_out_chunks(Run& run, const ShardPlan& plan);

}  // namespace rowhaul
