#include <gtest/gtest.h>

#include "app/project/file/json_value.hpp"
#include "app/server/runs/cron.hpp"
#include "app/server/runs/samples.hpp"

namespace rowhaul::test::server_tests {
namespace {

using namespace std::chrono;
using server::Time;

/// The next times, in UTC, as "MM-DDThh:mm".
std::string due(std::string_view schedule, std::string_view zone, Time after, int count) {
    std::string times;
    for (int i = 0; i < count; ++i) {
        after = server::next_due(project::parse_schedule(schedule), *locate_zone(zone), after);
        times += (i == 0 ? "" : " ") + server::stamp(after).substr(5, 11);
    }
    return times;
}

// In 2025 Berlin's clocks skipped 02:00 to 03:00 on March 30, and repeated it on October 26. Both
// changes were at 01:00 UTC.
constexpr sys_days spring = 2025y / 3 / 30;
constexpr sys_days autumn = 2025y / 10 / 26;

TEST(Cron, ADailyRunInTheSkippedHourComesOnceAtItsEnd) {
    EXPECT_EQ(due("15,30 2 * * *", "Europe/Berlin", spring - days(1), 4),
              "03-29T01:15 03-29T01:30 03-30T01:00 03-31T00:15");
    EXPECT_EQ(due("0 2,3 * * *", "Europe/Berlin", spring, 2), "03-30T01:00 03-31T00:00");
}

TEST(Cron, ADailyRunInTheRepeatedHourComesOnce) {
    EXPECT_EQ(due("30 2 * * *", "Europe/Berlin", autumn, 2), "10-26T00:30 10-27T01:30");
    EXPECT_EQ(due("30 2 * * *", "Europe/Berlin", autumn + 70min, 1), "10-27T01:30");
}

TEST(Cron, AnHourlyRunGoesByTheHoursThatPass) {
    EXPECT_EQ(due("30 * * * *", "Europe/Berlin", spring, 3), "03-30T00:30 03-30T01:30 03-30T02:30");
    EXPECT_EQ(due("*/30 * * * *", "Europe/Berlin", autumn, 4),
              "10-26T00:30 10-26T01:00 10-26T01:30 10-26T02:00");
}

TEST(Cron, Days) {
    EXPECT_EQ(due("0 0 13 * fri", "UTC", sys_days(2025y / 5 / 1), 4),
              "05-02T00:00 05-09T00:00 05-13T00:00 05-16T00:00");
    EXPECT_EQ(due("0 0 * * mon", "Asia/Tokyo", sys_days(2025y / 5 / 1), 1), "05-04T15:00");
    EXPECT_EQ(server::next_due(project::parse_schedule("0 0 29 2 *"), *locate_zone("UTC"), spring),
              sys_days(2028y / 2 / 29));
}

TEST(Samples, ALongRunKeepsItsWholeSpanAndItsWorstLag) {
    server::Samples samples;
    for (std::uint64_t second = 1; second <= 100'000; ++second)
        samples.add({spring + seconds(second), 10 * second, second == 777 ? 42 : 0});
    const auto kept = project::parse_json(samples.to_json(spring)).items;
    ASSERT_LE(kept.size(), 600);
    EXPECT_LT(std::stod(kept.front().find("seconds")->text), 500);
    EXPECT_EQ(kept.back().find("rows")->text, "1000000");
    int peaks = 0;
    for (const options::Value& sample : kept) {
        EXPECT_EQ(sample.find("rows_per_second")->text, "10.0");
        peaks += sample.find("lag_seconds")->text == "42.000" ? 1 : 0;
    }
    EXPECT_EQ(peaks, 1);
}

}  // namespace
}  // namespace rowhaul::test::server_tests
