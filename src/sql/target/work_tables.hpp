#pragma once

#include <atomic>
#include <future>

#include "sql/target/prerequisites.hpp"
#include "sql/target/resume/helper_tables.hpp"
#include "sql/target/resume/history.hpp"
#include "sql/target/resume/resume.hpp"
#include "sql/target/segment_writer.hpp"
#include "sql/target/sql_target.hpp"

namespace rowhaul {

/// The tables that a run fills before it touches any of the user's.
class WorkTables {
public:
    WorkTables(Run& run, SqlTarget& sql, CreatedObjects& created_objects);

    /// Creates them, with chunks as `budget` cuts them, or takes over those of an interrupted run.
    void prepare(const Budget& budget);
    void fill();
    /// From now on they are worth more than a failed run's tidiness.
    void keep();
    /// Gives the new tables their keys and indexes.
    void build();
    /// The statements that make the new tables the user's.
    Statements publication() const;
    /// The statements that remove the ledger and the staging tables.
    Statements removal() const;
    void analyze();
    const Checkpoints& checkpoints() const { return checkpoints_; }

private:
    /// One writing connection, and what it has not yet committed.
    struct Lane {
        std::optional<SegmentWriter> writer;
        bool is_open = false;
        std::chrono::steady_clock::time_point begun;
        std::uint64_t rows = 0;
        Strings checkpoints;
        bool is_resumable = false;
    };

    void start(TableRun& table, Connection& target);
    bool tells_transactions(const TablePlan& plan) const;
    void split(TableRun& table, Source& source, const Budget& budget) const;
    void choose_locator(TableRun& table) const;
    bool drops_not_null() const;
    void allow_zero_dates(Connection& target, const Segment& segment);
    NewTable new_table(const TableRun& table) const;
    const Connections& writers();
    void stream(std::span<const ChunkTask> tasks);
    std::uint64_t rows_per_commit(const TablePlan& plan) const;
    void write(Connection& target, Lane& lane, const Segment& segment);
    void commit(Connection& target, Lane& lane);
    void commit_all(std::span<Lane> lanes);

    Run& run_;
    SqlTarget& sql_;
    const Inspector& inspector_;
    CreatedObjects& created_objects_;
    Connection& control_;
    const Dialect& dialect_;
    Checkpoints checkpoints_;
    Prerequisites prerequisites_;
    std::vector<TableRun*> tables_;
    std::optional<Resumption> resumption_;
    std::future<Connections> opening_;
    Connections writers_;
    std::mutex relaxing_;
    std::set<const Column*> relaxed_;
};

}  // namespace rowhaul
