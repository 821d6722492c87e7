#pragma once

#include "api/job.hpp"
#include "api/source.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul {

/// How a run shares out the machine.
struct Budget {
    explicit Budget(const JobSpec& job);

    /// About how many rows make a chunk of this table.
    std::uint64_t chunk_rows(const Table& table) const;
    /// With chunks that hold a whole batch of this size.
    Budget for_batches_of(std::uint64_t rows) const;
    /// With several chunks of a large table for each of this many readers.
    Budget shared_among(std::size_t readers) const;
    /// For the hashes of a table that is compared, beside which few rows are held.
    std::size_t hashes() const { return memory / 8 * 7; }
    bool is_large(const Table& table) const {
        return table.estimated_rows > chunk_rows(table) * 3 / 2;
    }

    std::size_t jobs;
    /// For all buffered rows.
    std::size_t memory;
    /// Each reader and each writer holds one segment, and as many again wait between them.
    std::size_t segment_bytes;
    BatchLimits batch;

private:
    std::uint64_t fixed_chunk_rows_;
    std::uint64_t least_chunk_rows_ = 25'000;
    std::uint64_t usual_chunks_ = 20;
};

/// Splits the rows of `table` that `scan` selects: by `column` if given, else as suits the table.
Split split_rows(Source& source, const Table& table, const Scan& scan, const std::string& column,
                 const Budget& budget);
/// The same where any ranges will do, and so those that are the cheapest to read.
Split split_in_any_order(Source& source, const Table& table, const Scan& scan,
                         const std::string& column, const Budget& budget);

}  // namespace rowhaul
