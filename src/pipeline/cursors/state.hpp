#pragma once

#include <map>

#include "api/activity.hpp"
#include "pipeline/cursors/number_gaps.hpp"

namespace rowhaul {

/// Short hashes, by a value of the cursor.
using HashesByValue = std::map<std::int64_t, std::uint32_t>;

/// A look at the source, apart from the rows that a run loads. The next run compares its own.
struct CursorProbe {
    /// The source's clock.
    std::optional<std::int64_t> now;
    std::optional<WriteMarks> marks;

    /// The highest number that a row has.
    std::optional<std::int64_t> top;
    /// Some rows, ever further below `top`. While one stays, its number was not given out anew.
    HashesByValue samples;
    Strings sampled_columns;

    /// The earliest time that the source's clock can have put on a row that is yet to be seen.
    std::optional<std::int64_t> earliest;
    /// Where there are no `marks`: the stamps from `earliest` on, by the start of their period.
    HashesByValue periods;
};

/// Where an incremental load stands. Values are whole numbers, or microseconds since 1970.
struct CursorState {
    bool is_time = false;
    /// The highest value loaded, leaving out those in the future.
    std::optional<std::int64_t> position;
    /// For each transaction that was open, the lowest value that it may yet commit.
    std::map<std::string, std::int64_t> open;
    /// How far the source's clocks were about to go back.
    std::int64_t falls_back = 0;
    /// The target's columns that all loaded rows have.
    Strings columns;
    /// Below where the next run starts.
    Gaps gaps;
    /// The highest number that a row has ever had.
    std::optional<std::int64_t> peak;
    /// What that was when the numbers last started again.
    std::optional<std::int64_t> restart_peak;
    CursorProbe probe;

    std::string position_text() const;
    std::string to_text() const;
    static CursorState from_text(const std::string& text);
};

}  // namespace rowhaul
