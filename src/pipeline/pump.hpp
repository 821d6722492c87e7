#pragma once

#include "pipeline/segment.hpp"

namespace rowhaul {

/// Rows of a chunk that the target has from an interrupted run.
struct KeptRows {
    std::uint64_t first;
    Digest digest;
};

struct ChunkTask {
    TableRun* table;
    std::size_t chunk;
    /// In order.
    std::vector<KeptRows> kept;
};

/// One for each of the table's chunks.
std::vector<ChunkTask> all_chunks(TableRun& table);

struct Pump {
    Sources readers;
    std::size_t writers = 1;
    std::uint64_t segment_rows = std::numeric_limits<std::uint64_t>::max();
    std::function<void(std::size_t writer, const Segment& segment)> write;
    /// If set, it is called whenever a writer has waited two seconds for a segment.
    std::function<void(std::size_t writer)> pause;
    /// Where there are as many readers, each writer gets the segments of one, and so in their
    /// order.
    bool keeps_lanes = false;
};

/// Reads the chunks in parallel, and hands each segment to whichever writer is free.
void pump_rows(Run& run, std::span<const ChunkTask> tasks, const Pump& pump);
/// The same for one writer, which gets the chunks in their order. Readers run ahead of it only if
/// a chunk is no larger than `lead_bytes`.
void pump_rows_in_order(Run& run, std::span<const ChunkTask> tasks, const Pump& pump);
std::size_t lead_bytes(const Budget& budget);

using ChunkVisit = std::function<void(Source& reader, const Scan& chunk)>;
/// Shares out the rows among the readers, in any order. `table` has all columns.
void visit_chunks(Run& run, const Sources& readers, const Table& table, const Scan& rows,
                  const ChunkVisit& visit);

}  // namespace rowhaul
