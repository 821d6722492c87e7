#pragma once

#include "app/project/schedule.hpp"
#include "app/server/clock.hpp"

namespace rowhaul::server {

/// The first time after `after` at which the schedule is due in the zone. Where the clocks change,
/// one for every hour goes by the hours that really pass. Any other is due once a day as usual: at
/// the end of a skipped hour, and in the first of two repeated ones.
Time next_due(const project::Schedule& schedule, const std::chrono::time_zone& zone, Time after);

}  // namespace rowhaul::server
