#pragma once

#include "data/convert.hpp"
#include "data/digest.hpp"
#include "pipeline/run.hpp"

namespace rowhaul {

/// Consecutive rows of one chunk, converted for the target: the unit that is written at once.
struct Segment {
    TableRun* table;
    std::size_t chunk;
    /// The number of its first row within the chunk.
    std::uint64_t first;
    /// Of the rows as they were read, refused ones too.
    Digest digest;
    bool ends_chunk = false;
    std::vector<Batch> batches;
    std::vector<Reject> refused;
    /// The numbers within the segment of the rows that are refused or passed over, ascending.
    std::vector<std::uint64_t> gaps;
    std::size_t bytes = 0;

    std::uint64_t zero_dates = 0;
    std::uint64_t empty_values = 0;
    /// Those in which either became NULL.
    std::set<std::size_t> zero_date_columns;
};

/// Reads one chunk as segments.
class SegmentReader {
public:
    SegmentReader(const Run& run, TableRun& table, std::size_t chunk, Source& source);

    bool ended() const { return !ahead_; }
    std::uint64_t position() const { return position_; }
    /// Up to this many rows, or fewer if the segment is full.
    Segment next(std::uint64_t max_rows);
    /// Exactly this many rows unless the chunk ends. The segment does not hold them.
    Segment pass_over(std::uint64_t rows);

private:
    void read_ahead();
    Batch take(std::uint64_t max_rows);
    void profile(const Batch& batch);
    void add(const Batch& batch, Segment& segment);
    Batch without_unchanged(const Batch& converted, Segment& segment) const;
    Batch without_refused(const Batch& read, const Batch& converted, std::vector<Refusal>& refusals,
                          Segment& segment) const;

    const Run& run_;
    TableRun& table_;
    std::size_t chunk_;
    std::vector<ColumnConverter> converters_;
    std::unique_ptr<Reader> reader_;
    std::optional<Batch> ahead_;
    std::uint64_t position_ = 0;
};

/// Adds a segment that was written, or `reused`, to its table's counts and to the progress.
void count_segment(Run& run, const Segment& segment, bool reused);

}  // namespace rowhaul
