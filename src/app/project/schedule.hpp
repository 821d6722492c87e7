#pragma once

#include <bitset>
#include <chrono>
#include <string_view>

namespace rowhaul::project {

/// The five fields of a cron line, each with a bit for every value that it allows.
struct Schedule {
    using Field = std::bitset<60>;

    Field minutes;
    Field hours;
    Field days;
    Field months;
    /// Sunday is 0.
    Field weekdays;
    /// Both kinds of day are restricted, so a day that either allows counts.
    bool either_day = false;
};

/// Takes lists, ranges, steps, names such as `mon`, and words such as `@daily`. Throws a usage
/// error, also for a day that never comes.
Schedule parse_schedule(std::string_view text);

}  // namespace rowhaul::project
