#include "sql/database.hpp"

#include <thread>

#include "sql/source/sql_source.hpp"
#include "sql/target/sql_target.hpp"

namespace rowhaul {

std::shared_ptr<Source> Database::open_source() {
    return std::make_shared<SqlSource>(connect(Side::source));
}

Snapshot Database::snapshot(const Sources& readers, const SnapshotRequest& request) {
    Connections connections = connections_of(readers);
    return begin_snapshot(connections, request);
}

std::shared_ptr<Target> Database::open_target() {
    return std::make_shared<SqlTarget>(shared_from_this());
}

void Database::abandon(const Strings& sessions) {
    const std::scoped_lock lock(abandoning_);
    extend(abandoned_, sessions);
}

void Database::end_abandoned(Connection& connection) {
    std::unique_lock lock(abandoning_);
    const Strings sessions = abandoned_;
    lock.unlock();
    for (const std::string& session : sessions) {
        while (connection.end_session(session))
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        const std::scoped_lock again(abandoning_);
        std::erase(abandoned_, session);
    }
}

Connections connections_of(const Sources& readers) {
    return collect(readers, [](const std::shared_ptr<Source>& reader) {
        return static_cast<SqlSource&>(*reader).connection();
    });
}

}  // namespace rowhaul
