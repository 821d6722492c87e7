#include "pipeline/cursors/number_gaps.hpp"

#include <algorithm>

namespace rowhaul {
namespace {

/// The numbers that the intervals, in any order, leave out.
std::vector<Interval> complement(std::vector<Interval> intervals) {
    std::ranges::sort(intervals, {}, &Interval::first);
    std::vector<Interval> rest;
    std::int64_t next = lowest_value;
    for (const Interval& interval : intervals) {
        if (interval.first > next) rest.push_back({next, interval.first - 1});
        if (interval.last == highest_value) return rest;
        next = std::max(next, interval.last + 1);
    }
    rest.push_back({next, highest_value});
    return rest;
}

/// Returns whether all are kept.
bool keep_highest_and_widest(std::vector<Interval>& gaps, std::size_t count) {
    if (gaps.size() <= count) return true;
    const auto half = static_cast<std::ptrdiff_t>(count / 2);
    const auto rank = [](const Interval& gap) {
        const auto width =
            static_cast<std::uint64_t>(gap.last) - static_cast<std::uint64_t>(gap.first);
        return std::pair(width, gap.first);
    };
    std::ranges::nth_element(gaps.begin(), gaps.begin() + half, gaps.end() - half,
                             std::ranges::greater(), rank);
    gaps.erase(gaps.begin() + half, gaps.end() - half);
    std::ranges::sort(gaps, {}, &Interval::first);
    return false;
}

}  // namespace

void GapFinder::add(std::int64_t number) {
    if (!seen_.empty() && number >= seen_.back().first &&
        (number <= seen_.back().last || number - 1 == seen_.back().last)) {
        seen_.back().last = std::max(seen_.back().last, number);
        return;
    }
    constexpr std::size_t room = 1 << 17;
    seen_.push_back({number, number});
    if (seen_.size() < room) return;
    std::vector<Interval> gaps = complement(std::move(seen_));
    complete_ &= keep_highest_and_widest(gaps, room / 4);
    seen_ = complement(std::move(gaps));
}

Gaps GapFinder::gaps_in(std::span<const Interval> searched, std::int64_t end) const {
    std::vector<Interval> others = complement({searched.begin(), searched.end()});
    others.insert(others.end(), seen_.begin(), seen_.end());
    others.push_back({end, highest_value});
    Gaps gaps{complement(std::move(others))};
    gaps.complete = keep_highest_and_widest(gaps.intervals, most_gaps) && complete_;
    return gaps;
}

}  // namespace rowhaul
