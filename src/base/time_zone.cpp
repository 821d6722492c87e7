#include "base/time_zone.hpp"

#include "base/fail.hpp"
#include "base/strings.hpp"

namespace rowhaul {

const std::chrono::time_zone& zone_named(std::string_view name) {
    try {
        return *std::chrono::locate_zone(name);
    } catch (const std::runtime_error&) {
        fail(ErrorKind::usage, "there is no time zone {}; write one such as Europe/Berlin or UTC",
             name);
    }
}

bool names_utc(std::string_view zone) {
    if (zone.starts_with("Etc/")) zone.remove_prefix(4);
    return one_of(upper(zone), {"UTC", "UCT", "UNIVERSAL", "ZULU", "GMT", "GMT0", "GMT+0", "GMT-0",
                                "GREENWICH", "UTC0", "UTC+0", "+00:00", "<+00>-00"});
}

}  // namespace rowhaul
