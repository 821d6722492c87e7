#pragma once

#include "api/target_parts.hpp"
#include "connectors/clickhouse/connection.hpp"
#include "connectors/clickhouse/edits/journal.hpp"

namespace rowhaul::clickhouse {

/// What a target's parts share.
struct TargetSession {
    explicit TargetSession(std::shared_ptr<Server> its_server)
        : server(std::move(its_server)),
          connection(std::make_shared<Connection>(server, Side::target)) {}

    std::shared_ptr<Server> server;
    std::shared_ptr<Connection> connection;
    Link& link = connection->link;
    Locks locks{link};
    StateTables state{link, [this](const TableName& table) { return journal.try_lock(table); }};
    Journal journal{link, locks, state};
    /// While a load is under way: what counts the current rows that each table will have.
    std::map<TableName, std::function<std::uint64_t()>> uncommitted_counts;
};

/// What follows the name in the CREATE TABLE of a new table.
std::string new_table_definition(TargetSession& target, const TablePlan& plan, const Table& table);

/// Stages each table's rows, merges them with its own, and commits all by one journal entry.
std::unique_ptr<Repair> begin_load(Run& run, TargetSession& target);
/// As `Target::recover`.
bool recover_load(Run& run, TargetSession& target);

}  // namespace rowhaul::clickhouse
