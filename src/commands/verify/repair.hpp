#pragma once

#include "commands/verify/comparer.hpp"

namespace rowhaul {

/// Writes the rows that are missing or changed, and deletes the extra ones if asked. The caller
/// commits. Ends the comparer's snapshot of the target.
std::unique_ptr<Repair> repair(Run& run, Comparer& comparer, std::span<const TableComparison> found,
                               bool delete_extra);

}  // namespace rowhaul
