#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rowhaul {

struct TableChunks {
    std::size_t count;
    /// Of each one.
    std::uint64_t weight;
};

/// The shard of each table's chunks. The largest go first, each to the shard that has least so far.
std::vector<std::vector<std::size_t>> share_out(std::span<const TableChunks> tables,
                                                std::size_t shards);

}  // namespace rowhaul
