#pragma once

#include "app/server/api/call.hpp"
#include "pipeline/sessions.hpp"

namespace rowhaul::server {

/// Runs `look` within a call's share of connections and time. An `Error` from it becomes a 502 or
/// 504, with the values of `variables` hidden.
void look_up(const Call& call, const project::Variables& variables,
             const std::function<void(const Cancellation&)>& look);

/// One of the project's connections, opened for reading.
struct Browsed {
    /// Refuses with 404. An empty schema is the default one.
    TableName table_named(const std::string& schema, const std::string& name) const;

    SourceEndpoint& endpoint;
    /// Null for a file that is yet to be made.
    std::shared_ptr<Source> connection;
    /// Without rowhaul's own tables.
    Inventory inventory;
};

void browse(const Call& call, const std::string& connection,
            const std::function<void(Browsed&)>& look);

/// It has tables that can be read without taking them from a load.
bool is_browsable(const std::string& address);

}  // namespace rowhaul::server
