#pragma once

#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul {

/// The hashes that the rows had in the SQLite file from which their table was carried over.
std::vector<std::uint64_t> former_hashes(std::span<const Type> types, const Batch& batch);

}  // namespace rowhaul
