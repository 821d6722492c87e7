#pragma once

#include "pipeline/pump.hpp"

// What every target that resumes a load has in common. A segment of an earlier run is kept only if
// the source's rows, read again in this run's snapshot, have the same count and hash.

namespace rowhaul {

/// A segment that is in a work table.
struct Checkpoint {
    std::size_t chunk;
    std::uint64_t first;
    /// Of the source's rows.
    Digest digest;
    /// Fewer than were read if some were rejected.
    std::uint64_t stored;
    bool ends_chunk;
    /// For Locator::row_id, the number that its first row got; for Locator::transaction, that of
    /// its own.
    std::int64_t first_id;
    /// For a shard's chunk: as JSON, what its conversions counted.
    std::string note;
};

/// The statements that make the plan's new table, as it is `defined`.
using TableDdl = std::function<Strings(const TablePlan& plan, const Table& defined)>;

/// Changes with anything that would make the same source rows give other target rows.
std::string plan_hash(const TableDdl& ddl, const TableRun& table);
/// What the ledger keeps of a table's plan and split.
std::string table_note(const TableDdl& ddl, const TableRun& table);

struct Chunking {
    Split split;
    Locator locator;
};

/// Nothing if the note was made by another plan.
std::optional<Chunking> chunking_in_note(const TableDdl& ddl, const TableRun& table,
                                         const std::string& text);

/// Once all rows are read: the tables must be just what a profile of them would have made.
void confirm_samples(Run& run, const TableDdl& ddl);

struct ChunkCheck {
    ChunkTask task;
    std::vector<Checkpoint> stale;
    /// Set if the chunk needs nothing more.
    std::vector<Segment> reused;
};

/// Each table's, in the order of its rows.
using SavedSegments = std::map<const TableRun*, std::vector<Checkpoint>>;

/// Reads again the chunks that have checkpoints. Counts the rows of those that are done.
std::vector<ChunkCheck> check_chunks(Run& run, std::span<TableRun* const> tables,
                                     const SavedSegments& saved);
/// The chunks that need reading, once the stale rows are removed.
std::vector<ChunkTask> unfinished(std::span<const ChunkCheck> checks);

}  // namespace rowhaul
