#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "api/scan.hpp"

namespace rowhaul {

/// The numbers that no row has, in ascending order.
struct Gaps {
    std::vector<Interval> intervals;
    /// None was left out for want of room.
    bool complete = false;
};

/// Finds the gaps among numbers that come in any order, in bounded memory.
class GapFinder {
public:
    /// Each costs a run one look into the index.
    static constexpr std::size_t most_gaps = 64;

    void add(std::int64_t number);
    /// What is missing from `searched`, below `end`. Of too many gaps it keeps
    /// the highest, which open transactions leave, and the widest, which caches and outliers do.
    Gaps gaps_in(std::span<const Interval> searched, std::int64_t end) const;

private:
    std::vector<Interval> seen_;
    bool complete_ = true;
};

}  // namespace rowhaul
