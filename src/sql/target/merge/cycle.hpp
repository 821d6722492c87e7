#pragma once

#include "sql/target/merge/staged_rows.hpp"

namespace rowhaul {

/// Applies the rows of tables that refer to each other, or of one that refers to itself.
void apply_cycle(Connection& target, std::span<StagedRows* const> tables);

/// Turns the checks of foreign keys off meanwhile, where that is how cycles are written.
void without_key_checks(Connection& target, const std::function<void()>& work);
/// Runs them so that no foreign key is checked in between. Returns the rows that each wrote.
std::vector<std::uint64_t> execute_together(Connection& target, const Strings& statements);

}  // namespace rowhaul
