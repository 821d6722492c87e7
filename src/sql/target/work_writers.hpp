#pragma once

#include <chrono>
#include <deque>
#include <shared_mutex>

#include "pipeline/pump.hpp"
#include "sql/target/resume/checkpoints.hpp"
#include "sql/target/resume/history.hpp"
#include "sql/target/segment_writer.hpp"
#include "sql/target/sql_target.hpp"

namespace rowhaul {

/// Fills work tables over several connections. Segments commit together with their checkpoints.
class WorkWriters {
public:
    WorkWriters(Run& run, SqlTarget& sql, const Checkpoints& checkpoints,
                CreatedObjects& created_objects, const Connections& targets);

    void write_all(std::span<const ChunkTask> tasks);

private:
    /// One writing connection, and what it has not yet committed.
    struct Lane {
        Connection& target;
        std::optional<SegmentWriter> writer;
        bool is_open = false;
        std::chrono::steady_clock::time_point begun;
        std::uint64_t rows = 0;
        Strings checkpoints;
        bool is_resumable = false;
    };

    void allow_zero_dates(Connection& target, const Segment& segment);
    std::uint64_t rows_per_commit(const TablePlan& plan) const;
    void write(Lane& lane, const Segment& segment);
    void commit(Lane& lane);
    void commit_all();
    void free_memory(Connection& target, const Segment& written);

    Run& run_;
    SqlTarget& sql_;
    const Dialect& dialect_;
    const Checkpoints& checkpoints_;
    CreatedObjects& created_objects_;
    const Connections& targets_;
    std::deque<Lane> lanes_;
    std::mutex relaxing_;
    std::set<const Column*> relaxed_;
    /// Shared by those that are writing.
    std::shared_mutex pausing_;
    std::atomic<std::uint64_t> rows_since_pause_ = 0;
};

}  // namespace rowhaul
