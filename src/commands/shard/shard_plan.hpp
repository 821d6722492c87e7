#pragma once

#include "api/job.hpp"
#include "plan/input.hpp"

namespace rowhaul {

struct ShardedTable {
    /// Empty for a query.
    TableName source;
    /// For each chunk. The chunks' bounds are in the ledger.
    std::vector<std::size_t> shard_of;
    std::map<std::string, Profile> profiles;
};

/// What a plan file holds.
struct ShardPlan {
    /// In the names of its work tables, so that no other plan's shard can write to them.
    std::string id;
    std::size_t shards = 0;
    /// Empty if the source is at rest.
    std::string snapshot;
    /// The source's `SourceEndpoint::name` and `Source::place_of`.
    std::string source_name;
    std::string source_place;
    JobSpec job;
    std::vector<ShardedTable> tables;

    /// Null if the plan does not have it.
    const ShardedTable* find(const TableName& source) const;
};

/// Leaves out the addresses' passwords.
std::string to_text(const ShardPlan& plan);
/// With the settings of `local` in its job. Throws a usage error.
ShardPlan read_shard_plan(const std::string& text, const JobSpec& local);

}  // namespace rowhaul
