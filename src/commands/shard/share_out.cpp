#include "commands/shard/share_out.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace rowhaul {

std::vector<std::vector<std::size_t>> share_out(std::span<const TableChunks> tables,
                                                std::size_t shards) {
    std::vector<std::size_t> largest_first(tables.size());
    std::iota(largest_first.begin(), largest_first.end(), 0);
    std::ranges::stable_sort(largest_first, std::greater(),
                             [&](std::size_t table) { return tables[table].weight; });
    std::vector<std::vector<std::size_t>> shard_of(tables.size());
    std::vector<std::uint64_t> loads(shards);
    for (const std::size_t table : largest_first) {
        for (std::size_t chunk = 0; chunk < tables[table].count; ++chunk) {
            const auto least = std::ranges::min_element(loads);
            *least += tables[table].weight;
            shard_of[table].push_back(least - loads.begin());
        }
    }
    return shard_of;
}

}  // namespace rowhaul
