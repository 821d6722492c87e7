#include "pipeline/cursors/scope.hpp"

#include <bit>
#include <ranges>

namespace rowhaul {
namespace {

/// Rows keep 32 bits of their transaction's number, so these compare only over a short distance.
bool is_within_reach(const WriteMarks& earlier, const WriteMarks& now) {
    return now.horizon >= earlier.horizon && now.horizon - earlier.horizon < 1L << 30;
}

std::int64_t first_changed_period(const CursorProbe& earlier, const CursorProbe& now) {
    const auto [before, after] =
        std::mismatch(earlier.periods.lower_bound(*earlier.earliest), earlier.periods.end(),
                      now.periods.lower_bound(*earlier.earliest), now.periods.end());
    return std::min(before == earlier.periods.end() ? highest_value : before->first,
                    after == now.periods.end() ? highest_value : after->first);
}

void widen_for_times(CursorScope& scope, const CursorProbe& earlier, const CursorProbe& now) {
    const bool went_back = earlier.now && *now.now < *earlier.now - micros_per_second;
    if (went_back) {
        scope.rewound_to = now.now;
        scope.reason = "the source's clock has gone back";
    }
    const std::int64_t from = went_back ? lowest_value : earlier.earliest.value_or(scope.start);
    if (from >= scope.start) return;
    if (earlier.marks && now.marks && earlier.marks->server == now.marks->server &&
        is_within_reach(*earlier.marks, *now.marks)) {
        scope.written_from = from;
    } else if (earlier.marks || now.marks || went_back) {
        scope.start = from;
    } else {
        scope.start = std::min(scope.start, first_changed_period(earlier, now));
    }
}

bool is_top_intact(const CursorProbe& earlier, const CursorEvidence& evidence) {
    return !earlier.samples.empty() && evidence.intact == earlier.samples.rbegin()->first;
}

/// A counter that starts again, or takes back the numbers of deleted rows, leaves no row above it.
void widen_for_reused_numbers(CursorScope& scope, const CursorProbe& earlier,
                              const CursorEvidence& evidence) {
    const auto highest_left = earlier.samples.empty() ? evidence.probe.top : evidence.intact;
    if (highest_left >= scope.start || is_top_intact(earlier, evidence)) return;
    if (earlier.samples.empty() && scope.start == lowest_value) return;
    scope.start = evidence.intact.value_or(lowest_value);
    scope.rewound_to = scope.start;
    scope.reason = "the rows with the highest numbers are gone or changed";
}

/// For a number that was given out long ago, and lies in none of the gaps that are known.
void widen_for_late_numbers(CursorScope& scope, const CursorState& earlier,
                            const CursorEvidence& evidence) {
    const auto& before = earlier.probe.marks;
    const auto& marks = evidence.probe.marks;
    const bool is_behind = evidence.next && *evidence.next < scope.start;
    if (!marks || (earlier.gaps.complete && !is_behind)) return;
    if (!before) {
        if (!is_behind) return;
        scope.start = lowest_value;
        scope.reason = "the column's sequence is below the position";
        return;
    }
    const bool same_server = before->server == marks->server;
    if (same_server && before->writes == marks->writes && earlier.probe.top == evidence.probe.top &&
        !evidence.transaction_ended) {
        scope.keeps_marks = true;
    } else if (is_within_reach(*before, *marks) &&
               (same_server || is_top_intact(earlier.probe, evidence))) {
        scope.written_from = lowest_value;
    } else {
        scope.start = lowest_value;
        scope.reason = "the source's transaction numbers do not continue those of the last run";
    }
}

}  // namespace

CursorScope choose_scope(const CursorState& earlier, std::int64_t start,
                         const CursorEvidence& evidence) {
    if (!earlier.position) return {};
    CursorScope scope{.start = start};
    if (earlier.is_time) {
        widen_for_times(scope, earlier.probe, evidence.probe);
    } else {
        widen_for_reused_numbers(scope, earlier.probe, evidence);
        widen_for_late_numbers(scope, earlier, evidence);
    }
    for (const Interval& gap : earlier.gaps.intervals) {
        if (gap.first < scope.start)
            scope.gaps.push_back({gap.first, std::min(gap.last, scope.start - 1)});
    }
    if (!earlier.probe.marks || !evidence.probe.marks) return scope;
    for (const auto& [part, has_rows] : evidence.probe.marks->parts) {
        if (has_rows && !earlier.probe.marks->parts.contains(part)) scope.parts.push_back(part);
    }
    return scope;
}

std::vector<std::int64_t> sample_numbers(std::int64_t top) {
    std::vector<std::int64_t> numbers;
    for (std::int64_t depth = 0; depth < 1L << 31 && top >= lowest_value + depth;
         depth = depth * 2 + 1)
        numbers.push_back(top - depth);
    return numbers;
}

void thin_samples(HashesByValue& samples) {
    HashesByValue kept;
    int last_magnitude = -1;
    for (const auto& [number, hash] : samples | std::views::reverse) {
        const std::uint64_t depth = static_cast<std::uint64_t>(samples.rbegin()->first) -
                                    static_cast<std::uint64_t>(number);
        const int magnitude = std::bit_width(depth);
        if (std::exchange(last_magnitude, magnitude) != magnitude) kept.emplace(number, hash);
    }
    samples = std::move(kept);
}

}  // namespace rowhaul
