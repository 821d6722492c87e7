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
    void remove_stale(TableRun& table, std::span<const ChunkCheck> checks);

    Run& run_;
    const Inspector& inspector_;
    const Checkpoints& checkpoints_;
    Connection& target_;
    std::map<std::string, std::string> notes_;
    std::map<std::string, std::vector<Checkpoint>> listed_;
    SavedSegments saved_;
};

/// The statements that make the table, for `plan_hash`.
TableDdl ddl_by(const Dialect& target);

}  // namespace rowhaul
