#pragma once

#include "pipeline/cursors/state.hpp"

// Which rows an incremental run reads. No input or output.

namespace rowhaul {

/// What a run finds in the source before it reads.
struct CursorEvidence {
    CursorProbe probe;
    /// The highest of the earlier run's samples that is as it was.
    std::optional<std::int64_t> intact;
    /// The next number of the column's sequence.
    std::optional<std::int64_t> next;
    /// A transaction that was open during the earlier run is over.
    bool transaction_ended = false;
};

/// A run reads the rows that any of these takes in.
struct CursorScope {
    std::int64_t start = lowest_value;
    std::vector<Interval> gaps;
    /// Rows from this value on, if they were written since the earlier run's marks.
    std::optional<std::int64_t> written_from;
    /// The table's parts that are new, and are read whole.
    Strings parts;

    /// The source may give out the values above this again.
    std::optional<std::int64_t> rewound_to;
    /// Nothing shows a write, but the signs may come late, so the earlier marks must be kept.
    bool keeps_marks = false;
    /// For the report, if the position is not trusted.
    std::string reason;
};

/// `start` is the earlier position, less the lookback and what open transactions may reach.
CursorScope choose_scope(const CursorState& earlier, std::int64_t start,
                         const CursorEvidence& evidence);

/// Stamps are compared by periods of this length.
constexpr std::int64_t stamp_period = 15 * 60 * micros_per_second;

/// The numbers whose rows are sampled: `top`, and ever fewer below it.
std::vector<std::int64_t> sample_numbers(std::int64_t top);
/// Keeps one for each doubling of the distance from the highest.
void thin_samples(HashesByValue& samples);

}  // namespace rowhaul
