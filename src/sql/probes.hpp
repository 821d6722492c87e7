#pragma once

#include "sql/connection.hpp"

namespace rowhaul {

/// Statements that open every table that a snapshot will read, and read no row. A transaction
/// that has run them keeps DDL off those tables. For MySQL and PostgreSQL, with ? as the marker.
Strings probes_of(const Dialect& dialect, const SnapshotRequest& request);

}  // namespace rowhaul
