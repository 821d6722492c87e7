#pragma once

#include "api/job.hpp"
#include "rowhaul/shard.hpp"

// As those of rowhaul/shard.hpp.

namespace rowhaul {

Report plan_shards(const JobSpec& job, const ShardRequest& request,
                   const std::function<void(const std::string& plan)>& ready, Observer& observer,
                   const std::stop_token& cancel);
Report run_shard(const std::string& plan, std::size_t shard, const JobSpec& local,
                 Observer& observer, const std::stop_token& cancel);
Report finish_shards(const std::string& plan, const JobSpec& local, Observer& observer,
                     const std::stop_token& cancel);

}  // namespace rowhaul
