#pragma once

#include "pipeline/segment.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Writes one table's segments over one connection, within the caller's transaction.
class SegmentWriter {
public:
    SegmentWriter(Run& run, TableRun& table, Connection& target);

    const TableRun& table() const { return table_; }
    /// Rows that the database refuses are found by halving, and rejected. Returns the rows stored.
    std::uint64_t write(const Segment& segment);
    /// The same where the transaction holds nothing else, and so needs no savepoint at first.
    /// `start_over` rolls it back and begins another.
    std::uint64_t write_alone(const Segment& segment, const std::function<void()>& start_over);

private:
    void store(std::span<const Batch> batches);
    std::uint64_t write_or_reject(const Segment& segment);
    /// For a server that does not say: the one string without which the row fares otherwise.
    std::string column_at_fault(const Batch& row, const Error& fault);
    /// `offset` counts the segment's rows before this one, leaving out its gaps.
    void reject(const Segment& segment, const Batch& row, std::uint64_t offset,
                const Error& reason);

    Run& run_;
    TableRun& table_;
    Connection& target_;
    Destination destination_;
    std::unique_ptr<Writer> writer_;
    bool has_met_bad_row_ = false;
};

}  // namespace rowhaul
