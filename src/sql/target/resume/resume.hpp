#pragma once

#include "pipeline/inspector.hpp"
#include "pipeline/pump.hpp"
#include "sql/target/resume/checkpoints.hpp"

namespace rowhaul {

/// Takes over the work tables of an interrupted run of the same command. A part is kept only if
/// the source's rows, read again in this run's snapshot, have the same count and hash.
class Resumption {
public:
    Resumption(Run& run, Connection& target, const Checkpoints& checkpoints);

    bool has_checkpoints() const { return !notes_.empty(); }
    /// Gives the table its earlier split, if its work table is whole and was made by the same plan.
    bool take_over(TableRun& table);
    /// Removes the rows that are out of date, and returns the chunks that need reading.
    std::vector<ChunkTask> remaining(std::span<TableRun* const> tables);

private:
    struct Check {
        ChunkTask task;
        std::vector<Checkpoint> stale;
        /// Set if the chunk needs nothing more.
        std::vector<Segment> reused;
    };

    void compare(Check& check, Source& source);
    void remove_stale(TableRun& table, std::span<const Check> checks);

    Run& run_;
    const Inspector& inspector_;
    const Checkpoints& checkpoints_;
    Connection& target_;
    std::map<std::string, std::string> notes_;
    std::map<std::string, std::vector<Checkpoint>> listed_;
    std::map<const TableRun*, std::vector<Checkpoint>> saved_;
};

/// Changes with anything that would make the same source rows give other target rows.
std::string plan_hash(const Dialect& target, const TableRun& table);
/// What the ledger keeps of a table's plan and split.
std::string table_note(const Dialect& target, const TableRun& table);

struct Chunking {
    Split split;
    Locator locator;
};

/// Nothing if the note was made by another plan.
std::optional<Chunking> chunking_in_note(const Dialect& target, const TableRun& table,
                                         const std::string& text);

}  // namespace rowhaul
