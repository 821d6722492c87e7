#pragma once

#include <set>

#include "pipeline/cursors/scope.hpp"
#include "pipeline/cursors/value.hpp"
#include "plan/plan.hpp"

namespace rowhaul {

/// One table's cursor during a run. It does no input or output.
class Cursor {
public:
    /// `activity` must be from before the snapshot.
    Cursor(const JobSpec& job, const TablePlan& table, std::optional<CursorState> earlier,
           Activity activity);

    /// Nothing if the cursor starts anew.
    const std::optional<CursorState>& earlier() const { return earlier_; }
    /// What needs no look at the rows.
    CursorEvidence known_evidence() const;
    /// Settles what the run reads. Until then that is all rows.
    void narrow(CursorEvidence evidence);
    const CursorScope& scope() const { return scope_; }
    /// The rows to read. Nothing for all.
    std::optional<CursorFilter> filter() const;
    /// The numbers that may now belong to other rows than those that were loaded.
    std::vector<Interval> reused_numbers() const;

    /// Takes the columns of a plan for what a transform made of the rows.
    void follow(const TablePlan& table, bool has_rows);
    /// The value from which a run reads all rows after one that left this state.
    std::int64_t start_after(const CursorState& state) const;
    /// What the report says about late commits.
    std::string note() const;
    /// The columns by which a row without a key is known again.
    const Strings& columns() const { return columns_; }
    bool continues() const { return earlier_.has_value(); }

    /// Takes the cursor's values as they were read. Not thread-safe.
    void observe(const Values& values);
    void observe(const CursorValue& value);
    CursorState next_state() const;

private:
    std::int64_t lookback(bool is_time) const;
    bool sees_transactions() const;
    std::optional<std::int64_t> earliest_stamp() const;
    std::optional<std::int64_t> earlier_position() const;
    std::optional<std::int64_t> highest_number() const;
    std::optional<std::int64_t> earlier_peak() const;
    std::optional<std::int64_t> restart_peak() const;
    void note_open_transactions(CursorState& state) const;
    void note_gaps(CursorState& state) const;

    Column column_;
    std::string lookback_;
    std::optional<CursorState> earlier_;
    Activity activity_;
    std::optional<WriteMarks> marks_;
    Strings columns_;
    CursorProbe probe_;
    CursorScope scope_;
    bool saw_times_ = false;
    std::optional<std::int64_t> latest_time_;
    std::set<std::int64_t> highest_numbers_;
    GapFinder gap_finder_;
};

}  // namespace rowhaul
