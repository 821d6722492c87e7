#include "data/assumed_zone.hpp"

#include "base/time_zone.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul {

AssumedZone::AssumedZone(const Type& instant)
    : zone_(instant.assumed_zone.empty() ? nullptr : &zone_named(instant.assumed_zone)) {}

ValueError AssumedZone::to_utc(std::int64_t& timestamp) {
    using namespace std::chrono;
    if (is_infinite(timestamp) || is_irregular(timestamp)) return nullptr;
    if (zone_ == nullptr) {
        return "it has no time zone, and the target's own is not UTC; say which it is in with "
               "--assume-zone";
    }
    constexpr std::int64_t day = 86'400;
    // The calendar repeats, and far ahead so do a zone's rules.
    constexpr std::int64_t four_centuries = 146'097 * day;
    std::int64_t second = floor<seconds>(microseconds(timestamp)).count();
    if (second >= 2 * four_centuries) second = four_centuries + second % four_centuries;
    if (second < from_ || second >= until_) {
        const local_info found = zone_->get_info(local_seconds(seconds(second)));
        if (found.result == local_info::nonexistent)
            return "the clocks of --assume-zone skipped this time; mend it, or give it an offset";
        if (found.result == local_info::ambiguous)
            return "the clocks of --assume-zone showed this time twice; give it an offset";
        offset_ = found.first.offset.count();
        from_ = found.first.begin.time_since_epoch().count() + 2 * day;
        until_ = found.first.end.time_since_epoch().count() - 2 * day;
    }
    const bool overflows =
        __builtin_sub_overflow(timestamp, offset_ * micros_per_second, &timestamp);
    return overflows || timestamp >= beyond_count ? out_of_range : nullptr;
}

}  // namespace rowhaul
