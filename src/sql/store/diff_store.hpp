#pragma once

#include <mutex>

#include "api/session.hpp"
#include "pipeline/compare/comparison.hpp"
#include "rowhaul/verify.hpp"

namespace rowhaul {

class Connection;
class Writer;

/// An SQLite database on disk that has no name, and ends with this object.
class ScratchFile : public Session {
public:
    ScratchFile();
    void interrupt() noexcept override;

    const std::shared_ptr<Connection> connection;
    /// Guards the connection while several threads add or take rows.
    std::mutex mutex;
};

/// The rows of one table that may differ, kept on disk and paired up there.
class DiffStore {
public:
    DiffStore(ScratchFile& scratch, std::size_t number, const Comparison& comparison);

    /// Gathers rows for `add`.
    class Collector {
    public:
        Collector(const Comparison& comparison, Side side);
        void add(const Batch& batch, std::size_t row, const RowHasher& hasher, UInt128 id,
                 UInt128 hash, std::uint64_t position);
        Batch take() { return builder_.finish(); }

    private:
        const Comparison& comparison_;
        Side side_;
        BatchBuilder builder_;
    };
    void add(const Batch& collected);

    /// Pairs the rows up, and fills in the counts and the list.
    void classify(DuplicateRule rule, std::size_t max_listed, TableComparison& result);
    /// Why the rows cannot be repaired one by one; empty if they can.
    std::string repair_obstacle(bool deletes, bool restores_all_columns);
    /// Marks the rows that a repair writes, and those that it deletes.
    void plan_repair(bool deletes);
    /// Those of the batch that are marked. Each mark is used once.
    std::vector<std::size_t> take_marked(Side side, const Batch& batch);

private:
    auto query(const std::string& sql);
    void execute(const std::string& sql);

    Connection& scratch_;
    std::mutex& mutex_;
    std::string prefix_;
    const Comparison& comparison_;
    std::shared_ptr<Writer> writer_;
};

}  // namespace rowhaul
