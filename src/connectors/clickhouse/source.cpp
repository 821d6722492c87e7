#include "connectors/clickhouse/source.hpp"

#include "connectors/clickhouse/connection.hpp"
#include "connectors/clickhouse/state.hpp"
#include "sql/source/sql_source.hpp"

namespace rowhaul::clickhouse {
namespace {

class ServerSource : public QueryingSource {
public:
    explicit ServerSource(const std::shared_ptr<Connection>& connection)
        : QueryingSource(connection) {
        offer(std::make_shared<StateTables>(connection->link));
    }
};

class ServerSourceEndpoint : public SourceEndpoint {
public:
    explicit ServerSourceEndpoint(std::shared_ptr<Server> server) : server_(std::move(server)) {}

    std::string name() const override { return server_->address.name(); }
    std::optional<SqlSyntax> syntax() const override { return sql_syntax; }
    std::shared_ptr<Source> open_source() override {
        return std::make_shared<ServerSource>(std::make_shared<Connection>(server_, Side::source));
    }
    Snapshot snapshot(const Sources& readers, const SnapshotRequest& request) override {
        Snapshot taken{readers.size()};
        if (request.tables.size() > 1 || readers.size() > 1)
            taken.notes.emplace_back(
                "ClickHouse has no snapshot across statements, so each table, and each range of a "
                "large one, is read as it is at that time");
        return taken;
    }

private:
    std::shared_ptr<Server> server_;
};

}  // namespace

std::shared_ptr<SourceEndpoint> source_endpoint(std::shared_ptr<Server> server) {
    return std::make_shared<ServerSourceEndpoint>(std::move(server));
}

}  // namespace rowhaul::clickhouse
