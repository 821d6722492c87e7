#pragma once

#include <functional>

#include "rowhaul/copy.hpp"

/// One copy, split over many machines; see docs/shards.md. Failures are in the reports.
namespace rowhaul {

constexpr std::size_t max_shards = 10'000;
constexpr std::size_t max_shard_plan_bytes = std::size_t{64} << 20;

struct ShardRequest {
    std::size_t shards = 8;
    /// Keep the source's snapshot, for the shards to share, until all are in.
    bool hold = false;
    /// Nothing writes to the source, so the shards need not share a snapshot.
    bool at_rest = false;
};

/// Makes the work tables, and calls `ready` with the text of the plan file. With `hold`, it then
/// stays until all shards are in.
Report plan_shards(const Job& job, const ShardRequest& request,
                   const std::function<void(const std::string& plan)>& ready, Observer& observer,
                   const std::stop_token& cancel = {});

/// Loads one shard, counted from 0. `local` has what holds on this machine: `jobs`, `memory`,
/// `timeout`, and any `source` and `target` in place of the plan's, which have no passwords.
Report run_shard(const std::string& plan, std::size_t shard, const Job& local, Observer& observer,
                 const std::stop_token& cancel = {});

/// Checks that all shards are in, builds the indexes and publishes the tables.
Report finish_shards(const std::string& plan, const Job& local, Observer& observer,
                     const std::stop_token& cancel = {});

}  // namespace rowhaul
