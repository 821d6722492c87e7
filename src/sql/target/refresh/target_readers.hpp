#pragma once
#include "pipeline/pump.hpp"

namespace rowhaul {

/// Connections that read the target's committed rows beside the load's transaction.
class TargetReaders {
public:
    explicit TargetReaders(Run& run) : run_(run) {}

    /// False if the server has no connection to spare.
    bool open();
    /// Shares out the rows as they are now. Each reader has a snapshot of its own.
    void for_each_chunk(const TableRun& table, const Scan& rows, const ChunkVisit& visit);
    void for_each_batch(const TableRun& table, const Scan& rows,
                        const std::function<void(const Batch&)>& take);

private:
    void hold(const TableName& table);

    Run& run_;
    Sources readers_;
};

}  // namespace rowhaul
