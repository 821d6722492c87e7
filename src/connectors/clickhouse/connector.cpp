#include "connectors/clickhouse/connector.hpp"

#include "connectors/clickhouse/source.hpp"
#include "connectors/clickhouse/target.hpp"

namespace rowhaul::clickhouse {
namespace {

std::optional<AddressInfo> inspect(const std::string& address) {
    if (scheme_of(address) != "clickhouse") return std::nullopt;
    return AddressInfo{.kind = "clickhouse", .has_partitions = true};
}

std::shared_ptr<SourceEndpoint> open_as_source(const OpenRequest& request) {
    return source_endpoint(std::make_shared<Server>(parse_address(request.job.source)));
}

std::shared_ptr<TargetEndpoint> open_as_target(const OpenRequest& request) {
    refuse_if(request.job.commit != CommitScope::load, "--commit batch",
              "does not suit ClickHouse, where an interrupted load resumes without it");
    return target_endpoint(std::make_shared<Server>(parse_address(request.job.target)));
}

}  // namespace

const Connector connector{inspect, open_as_source, open_as_target};

}  // namespace rowhaul::clickhouse
