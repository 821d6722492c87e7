#pragma once

#include "engine/ledger.hpp"
#include "engine/segment.hpp"
#include "engine/survey.hpp"
#include "shard/shard_plan.hpp"

namespace rowhaul {

using ChunkId = std::pair<const TableRun*, std::size_t>;

/// The ledger as shards use it: a chunk is one part, and commits whole.
class ShardLedger {
public:
    ShardLedger(const ShardPlan& plan, const Survey& survey);

    const TableName& name() const { return ledger_.name(); }
    /// Fails unless it is in the target.
    void require() const;
    /// Gives the run's tables their chunks. Fails unless they are planned as they were.
    void lay_out(Run& run) const;

    /// Within a transaction. Waits for any other that has claimed the chunk, and throws
    /// `duplicate` if that commits.
    void claim(Connection& target, const TableRun& table, std::size_t chunk) const;
    /// `read` has the chunk's counts.
    void complete(Connection& target, const Segment& read) const;
    /// The chunks that are in, as segments that hold only their counts.
    std::vector<Segment> loaded(Run& run) const;
    std::set<std::size_t> missing_shards() const;

private:
    const ShardPlan& plan_;
    const Survey& survey_;
    Connection& target_;
    Ledger ledger_;
};

}  // namespace rowhaul
