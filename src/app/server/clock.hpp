#pragma once

#include <chrono>
#include <string>

namespace rowhaul::server {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;

Time now();
/// "2025-01-31T12:00:00.000Z", which sorts as time does.
std::string stamp(Time time);
/// To the millisecond.
double seconds_between(Time from, Time to);

}  // namespace rowhaul::server
