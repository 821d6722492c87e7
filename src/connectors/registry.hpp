#pragma once

#include "api/connector.hpp"
#include "pipeline/sessions.hpp"

// The only place that tells which connector an address belongs to. Nothing here connects, and a
// malformed address is a usage error.

namespace rowhaul {

/// Nothing if it is of no known kind.
std::optional<AddressInfo> inspect_address(const std::string& address);
/// It is neither files nor an API.
bool is_database(const std::string& address);
/// The address in a form that works from any folder and has no secret, if it has one.
std::optional<std::string> storable_address(const std::string& address);

std::shared_ptr<SourceEndpoint> open_source(const JobSpec& job);
std::shared_ptr<TargetEndpoint> open_target(const JobSpec& job);
Endpoints open_endpoints(const JobSpec& job);
/// For a look at a target's cursors and leftovers.
std::shared_ptr<TargetEndpoint> open_target_state(const JobSpec& job);

/// Those of all connectors.
options::Options connector_options(ExtraOptions& values);
/// Refuses those that suit neither end of the job.
void check_connector_options(const JobSpec& job);

}  // namespace rowhaul
