#pragma once

#include "api/job.hpp"
#include "rowhaul/sync.hpp"

namespace rowhaul {

/// As that of rowhaul/sync.hpp.
Report sync(const JobSpec& job, SyncGoal goal, Observer& observer, const std::stop_token& cancel);
/// Throws what a sync would throw before it connects.
void check_sync(const JobSpec& job);

}  // namespace rowhaul
