#pragma once

#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Runs the statements. An optional one that fails is reported as left behind.
void execute_all(Run& run, Connection& connection, const Statements& statements,
                 bool in_transaction);

/// Has each row's key looked up meanwhile, whatever the database guesses about the tables' sizes.
void with_lookups(Connection& target, const std::function<void()>& work);

/// Runs `step` within a transaction, and undoes it if it fails. Returns its error, unless that is
/// an outside fault. After anything that it throws, the transaction may be gone.
std::optional<Error> try_step(Connection& connection, const std::function<void()>& step);

}  // namespace rowhaul
