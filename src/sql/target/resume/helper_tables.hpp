#pragma once

#include "pipeline/inspector.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

TableName checkpoints_of(const PlanInput& input);
/// Drops rowhaul's own tables, whatever refers to them.
void drop_helpers(Connection& target, std::span<const TableName> tables);
/// Drops what dead runs of other commands left for these tables. Our locks show that they are dead.
void sweep_helpers(const Inspector& inspector, Connection& target);
/// Where publishing is no transaction, an interrupted run may have got as far as these.
void drop_early_foreign_keys(Connection& target, const Table& work);

}  // namespace rowhaul
