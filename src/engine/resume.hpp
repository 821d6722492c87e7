#pragma once

#include "engine/pump.hpp"
#include "engine/survey.hpp"

namespace rowhaul {

/// Takes over the work tables of an interrupted run of the same command. A part is kept only if
/// the source's rows, read again in this run's snapshot, have the same count and hash.
class Resumption {
public:
    Resumption(Run& run, const Survey& survey, const Ledger& ledger);

    bool has_ledger() const { return !notes_.empty(); }
    /// Gives the table its earlier split, if its work table is whole and was made by the same plan.
    bool take_over(TableRun& table);
    /// Removes the rows that are out of date, and returns the chunks that need reading.
    std::vector<ChunkTask> remaining(std::span<TableRun* const> tables);

private:
    struct Check {
        ChunkTask task;
        std::vector<Part> stale;
        /// Set if the chunk needs nothing more.
        std::vector<Segment> reused;
    };

    void compare(Check& check, Connection& source);
    void remove_stale(TableRun& table, std::span<const Check> checks);

    Run& run_;
    const Survey& survey_;
    const Ledger& ledger_;
    Connection& target_;
    std::map<std::string, std::string> notes_;
    std::map<std::string, std::vector<Part>> listed_;
    std::map<const TableRun*, std::vector<Part>> parts_;
};

/// Changes with anything that would make the same source rows give other target rows.
std::string plan_hash(const Dialect& target, const TableRun& table);
/// What the ledger keeps of a table's plan and split.
std::string table_note(const Dialect& target, const TableRun& table);

struct Layout {
    Split split;
    Locator locator;
};

/// Nothing if the note was made by another plan.
std::optional<Layout> layout_in_note(const Dialect& target, const TableRun& table,
                                     const std::string& text);

}  // namespace rowhaul
