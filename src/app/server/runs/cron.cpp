#include "app/server/runs/cron.hpp"

#include <vector>

namespace rowhaul::server {
namespace {

using namespace std::chrono;

bool allows(const project::Schedule& schedule, local_days day) {
    const year_month_day date(day);
    const bool by_date = schedule.days[static_cast<unsigned>(date.day())];
    const bool by_weekday = schedule.weekdays[weekday(day).c_encoding()];
    return schedule.months[static_cast<unsigned>(date.month())] &&
           (schedule.either_day ? by_date || by_weekday : by_date && by_weekday);
}

std::vector<sys_seconds> instants_of(local_seconds time, const time_zone& zone, bool is_hourly) {
    const local_info info = zone.get_info(time);
    const auto under = [&](const sys_info& rule) {
        return sys_seconds(time.time_since_epoch() - rule.offset);
    };
    if (info.result == local_info::nonexistent)
        return is_hourly ? std::vector<sys_seconds>() : std::vector{info.first.end};
    if (info.result == local_info::ambiguous && is_hourly)
        return {under(info.first), under(info.second)};
    return {under(info.first)};
}

}  // namespace

Time next_due(const project::Schedule& schedule, const time_zone& zone, Time after) {
    // No change of the clocks reorders times that are further apart.
    constexpr hours margin(3);
    const bool is_hourly = schedule.hours.count() == 24;
    Time best = Time::max();
    auto last = local_time<minutes>::max();
    for (auto time = floor<minutes>(zone.to_local(after)) - margin; time <= last;) {
        const local_days day = floor<days>(time);
        if (!allows(schedule, day)) {
            time = day + days(1);
            continue;
        }
        const hh_mm_ss clock(time - day);
        if (schedule.hours[clock.hours().count()] && schedule.minutes[clock.minutes().count()]) {
            for (const sys_seconds instant : instants_of(time, zone, is_hourly)) {
                if (instant <= after || instant >= best) continue;
                best = instant;
                last = std::min(last, time + margin);
            }
        }
        time += minutes(1);
    }
    return best;
}

}  // namespace rowhaul::server
