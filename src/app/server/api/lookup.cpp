#include "app/server/api/lookup.hpp"

#include "app/project/addresses.hpp"
#include "app/project/staging.hpp"
#include "base/handle.hpp"
#include "base/url.hpp"
#include "connectors/registry.hpp"
#include "pipeline/outcome.hpp"

namespace rowhaul::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto time_limit = 20s;

void give_back(std::counting_semaphore<>* places) {
    places->release();
}

}  // namespace

void look_up(const Call& call, const project::Variables& variables,
             const std::function<void(const Cancellation&)>& look) {
    if (!call.server.lookups.try_acquire_for(2s))
        deny(429, "too many calls are waiting for databases; try again");
    const Handle<std::counting_semaphore<>, give_back> place(&call.server.lookups);
    const Cancellation limit(call.server.stop, time_limit);
    try {
        look(limit);
    } catch (const Error& error) {
        if (call.server.stop.stop_requested()) deny(503, "the server is stopping");
        if (limit.token().stop_requested())
            deny(504, "the database did not answer within {} seconds", time_limit.count());
        deny(502, "{}", message_of({error.kind(), variables.hidden(error.what())}));
    }
}

TableName Browsed::table_named(const std::string& schema, const std::string& name) const {
    TableName table{schema.empty() ? inventory.default_schema : schema, name};
    if (!std::ranges::contains(inventory.relations, table, &Relation::name))
        deny(404, "there is no table {} that this connection can see", table.dotted());
    return table;
}

void browse(const Call& call, const std::string& connection,
            const std::function<void(Browsed&)>& look) {
    const auto project = call.server.workspace.current()->project;
    const project::NamedConnection* named = project->connection(connection);
    if (named == nullptr) deny(404, "there is no connection named {}", connection);
    project::Variables variables;
    look_up(call, variables, [&](const Cancellation& limit) {
        JobSpec job = project::JobMaker(*project, {}, variables).job_on(*named);
        job.source = std::exchange(job.target, {});
        if (!is_browsable(job.source)) deny(422, "{} has no tables to show", connection);
        // A load makes it, and until then it is as good as empty.
        const auto staged = named->is_built_in ? project::staged_file(*project) : job.source;
        const bool is_absent = !staged;
        if (staged && project::kind_of_address(*staged) != project::kind_of_address(job.source))
            job.source = *staged;
        Sessions sessions({open_source(job), nullptr}, limit);
        Browsed browsed{*sessions.ends().source, is_absent ? nullptr : sessions.open_source()};
        if (!is_absent) browsed.inventory = browsed.connection->list({});
        std::erase_if(browsed.inventory.relations, [](const Relation& relation) {
            return relation.name.name.starts_with(helper_prefix);
        });
        look(browsed);
    });
}

bool is_browsable(const std::string& address) {
    std::error_code ignored;
    return !project::is_web_address(address) && address != "-" && !fs::is_other(address, ignored);
}

}  // namespace rowhaul::server
