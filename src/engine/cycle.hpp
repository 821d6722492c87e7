#pragma once

#include "engine/staged_rows.hpp"

namespace rowhaul {

/// Applies the rows of tables that refer to each other, or of one that refers to itself.
void apply_cycle(Connection& target, std::span<StagedRows* const> tables);

}  // namespace rowhaul
