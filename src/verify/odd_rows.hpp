#pragma once

#include <mutex>

#include "compare/comparison.hpp"
#include "connector/connection.hpp"
#include "rowhaul/verify.hpp"

namespace rowhaul {

/// The rows of one table that may differ, kept on disk and paired up there.
class OddRows {
public:
    /// `scratch` is an SQLite database, which `mutex` guards.
    OddRows(Connection& scratch, std::mutex& mutex, std::size_t number,
            const Comparison& comparison);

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
    Rows query(const std::string& sql) { return scratch_.query(replace_all(sql, "$", prefix_)); }
    void execute(const std::string& sql) { scratch_.execute(replace_all(sql, "$", prefix_)); }

    Connection& scratch_;
    std::mutex& mutex_;
    std::string prefix_;
    const Comparison& comparison_;
    std::unique_ptr<Writer> writer_;
};

}  // namespace rowhaul
