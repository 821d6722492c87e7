#include "mysql/snapshot.hpp"

#include "core/fail.hpp"
#include "mysql/activity.hpp"
#include "mysql/errors.hpp"

namespace rowhaul::mysql {
namespace {

using Connections = std::span<std::shared_ptr<Connection>>;

void start_all(Connections connections) {
    for (const auto& connection : connections) {
        connection->execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    }
}

/// InnoDB's transaction counter, if no transaction is writing.
std::optional<std::int64_t> counter_when_quiet(Connection& connection) {
    const auto status = innodb_status(connection);
    if (!status || std::ranges::any_of(status->open, &OpenTransaction::writes)) return std::nullopt;
    return status->counter;
}

/// The binary log leaves out no database, and nothing that arrives by replication.
bool logs_every_write(Connection& connection) {
    bool logs = false;
    is_allowed([&] {
        const Row filters = connection.query("SHOW MASTER STATUS").at(0);
        logs = filters.text(2).empty() && filters.text(3).empty() &&
               (connection.query("SELECT @@log_slave_updates").at(0).flag(0) ||
                connection.query("SHOW STATUS LIKE 'Slaves\\_running'").at(0).integer(1) == 0);
    });
    return logs;
}

bool at_one_log_position(Connections connections) {
    const FilePlace first = snapshot_place(*connections[0]);
    return !first.file.empty() && logs_every_write(*connections[0]) &&
           std::ranges::all_of(connections.subspan(1),
                               [&](const auto& other) { return snapshot_place(*other) == first; });
}

bool on_one_server(Connections connections) {
    return std::ranges::all_of(connections, [&](const auto& other) {
        return other->place_of({}) == connections[0]->place_of({});
    });
}

}  // namespace

Snapshot begin_snapshot(Database& database, Connections connections,
                        const SnapshotRequest& request) {
    if (connections.size() == 1 || !on_one_server(connections)) {
        start_all(connections.first(1));
        return {};
    }
    Connection& leader = *connections[0];
    for (int attempt = 0; attempt < 3; ++attempt) {
        const auto before = counter_when_quiet(leader);
        start_all(connections);
        if ((before && before == counter_when_quiet(leader)) || at_one_log_position(connections)) {
            return {connections.size()};
        }
    }
    if (!request.lock) {
        for (const auto& spare : connections.subspan(1)) spare->execute("ROLLBACK");
        return {1,
                {"one connection reads the source, since several could not be shown to see the "
                 "same moment; "
                 "--lock-source stops its writers for an instant to let them"}};
    }
    const auto guard = database.connect(Side::source);
    in_context("--lock-source",
               [&] { guard->execute(stop_writers(leader.dialect(), request.tables)); });
    start_all(connections);
    return {connections.size()};
}

FilePlace snapshot_place(Connection& connection) {
    const Rows rows = connection.query("SHOW SESSION STATUS LIKE 'binlog\\_snapshot\\_%'");
    if (rows.size() != 2) return {};
    return {rows[0].text(1), static_cast<std::uint64_t>(rows[1].integer(1))};
}

std::string stop_writers(const Dialect& dialect, const std::vector<TableName>& tables) {
    if (tables.empty()) return "FLUSH TABLES WITH READ LOCK";
    const auto lock = [&](const TableName& table) { return dialect.qualified(table) + " READ"; };
    return "LOCK TABLES " + join(tables, ", ", lock);
}

}  // namespace rowhaul::mysql
