#pragma once

#include <chrono>
#include <string_view>

namespace rowhaul {

/// Throws a usage error if there is none. The first call reads the system's table of zones.
const std::chrono::time_zone& zone_named(std::string_view name);
/// It is one of the names of UTC.
bool names_utc(std::string_view zone);

}  // namespace rowhaul
