#pragma once

#include <cstdint>

#include "data/batch.hpp"

namespace rowhaul {

/// Cursors store these, so they must stay the same from version to version.
std::vector<std::uint64_t> row_hashes(const Batch& batch);

/// The count and hash of a set of rows, whatever their order and batching.
struct Digest {
    std::uint64_t rows = 0;
    std::uint64_t hash = 0;

    void add(const Batch& batch);
    bool operator==(const Digest&) const = default;
};

}  // namespace rowhaul
