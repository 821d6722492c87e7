#pragma once

#include "sql/target/sql_target.hpp"

namespace rowhaul {

enum class WorkTableRows { to_be_read, loaded_by_shards };

/// Fills work tables for the new tables, writes the existing ones in one transaction, and publishes
/// the work tables in that too, if the database lets it.
std::unique_ptr<Load> begin_sql_load(Run& run, SqlTarget& target, WorkTableRows rows);

}  // namespace rowhaul
