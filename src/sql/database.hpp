#pragma once

#include <mutex>

#include "api/connector.hpp"
#include "api/target.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// The base of an SQL connector's endpoint. Given connections and a dialect, it is a whole source
/// and target.
class Database : public SourceEndpoint,
                 public TargetEndpoint,
                 public std::enable_shared_from_this<Database> {
public:
    std::string name() const override = 0;
    std::optional<SqlSyntax> syntax() const override = 0;
    virtual std::shared_ptr<Connection> connect(Side side) = 0;
    /// Starts read-only transactions that see one moment.
    virtual Snapshot begin_snapshot(std::span<std::shared_ptr<Connection>> connections,
                                    const SnapshotRequest& request) = 0;

    std::shared_ptr<Source> open_source() final;
    Snapshot snapshot(const Sources& readers, const SnapshotRequest& request) final;
    std::shared_ptr<Target> open_target() final;
    std::shared_ptr<SourceEndpoint> read_back() final { return shared_from_this(); }

    /// Notes sessions whose connections were dropped or cut. They may outlive those on the server.
    void abandon(const Strings& sessions);
    /// Ends them, and waits until they are gone.
    void end_abandoned(Connection& connection);

private:
    std::mutex abandoning_;
    Strings abandoned_;
};

/// For `Connector::open_source` and `open_target`, given what opens an address.
template <class Endpoint, auto open>
std::shared_ptr<Endpoint> open_database(const OpenRequest& request) {
    const JobSpec& job = request.job;
    return open(std::is_same_v<Endpoint, SourceEndpoint> ? job.source : job.target, job.extra);
}

/// Those of sources that a `Database` has opened.
Connections connections_of(const Sources& readers);

}  // namespace rowhaul
