#pragma once

#include "connectors/mysql/binlog/dump.hpp"
#include "sql/connection.hpp"
#include "sql/database.hpp"

namespace rowhaul::mysql {

/// MySQL cannot hand a snapshot on, so each connection takes its own, and they are shown equal.
/// A snapshot does not cover names, so the tables are locked against DDL before it is taken.
Snapshot begin_snapshot(Database& database, std::span<std::shared_ptr<Connection>> connections,
                        const SnapshotRequest& request);
/// The same, taken at this instant, for a log that shows what happens to the tables after it.
Snapshot begin_snapshot_now(Database& database, std::span<std::shared_ptr<Connection>> connections,
                            const SnapshotRequest& request);
/// Keeps DDL off the tables from now on. Leaves out the readers that would wait for some.
Snapshot hold_tables(Snapshot snapshot, std::span<std::shared_ptr<Connection>> connections,
                     const SnapshotRequest& request);

/// Where in the binary log the connection's snapshot lies. Only MariaDB tells; else it has no file.
FilePlace snapshot_place(Connection& connection);
/// The statement of `--lock-source`. With no tables, it stops all writers.
std::string stop_writers(const Dialect& dialect, const std::vector<TableName>& tables);

}  // namespace rowhaul::mysql
