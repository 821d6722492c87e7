#include "mysql/snapshot.hpp"

#include "core/fail.hpp"
#include "mysql/activity.hpp"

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
    try {
        const Row filters = connection.query("SHOW MASTER STATUS").at(0);
        return filters.text(2).empty() && filters.text(3).empty() &&
               (connection.query("SELECT @@log_slave_updates").at(0).flag(0) ||
                connection.query("SHOW STATUS LIKE 'Slaves\\_running'").at(0).integer(1) == 0);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::permission) throw;
        return false;
    }
}

/// MariaDB tells each snapshot's place in the binary log.
bool at_one_log_position(Connections connections) {
    const auto position = [](Connection& connection) {
        const Rows rows = connection.query("SHOW SESSION STATUS LIKE 'binlog\\_snapshot\\_%'");
        return rows.size() == 2 && !rows[0].text(1).empty()
                   ? rows[0].text(1) + ":" + rows[1].text(1)
                   : "";
    };
    const std::string first = position(*connections[0]);
    return !first.empty() && logs_every_write(*connections[0]) &&
           std::ranges::all_of(connections.subspan(1),
                               [&](const auto& other) { return position(*other) == first; });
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
    const auto read_lock = [&](const TableName& table) {
        return leader.dialect().qualified(table) + " READ";
    };
    in_context("--lock-source", [&] {
        guard->execute(request.tables.empty()
                           ? "FLUSH TABLES WITH READ LOCK"
                           : "LOCK TABLES " + join(request.tables, ", ", read_lock));
    });
    start_all(connections);
    return {connections.size()};
}

}  // namespace rowhaul::mysql
