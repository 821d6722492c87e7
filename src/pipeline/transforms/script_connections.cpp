#include "pipeline/transforms/script_connections.hpp"

#include "base/fail.hpp"

namespace rowhaul {

std::shared_ptr<Target> ScriptConnections::open(const std::string& name) {
    auto addresses = run_.job.connections;
    addresses.emplace("source", run_.job.source);
    addresses.emplace("target", run_.job.target);
    if (!addresses.contains(name)) {
        const Strings names = collect(addresses, [](const auto& each) { return each.first; });
        // It may be an address, with a password.
        fail("ctx.execute takes the name of a connection: {}{}", join(names, ", "),
             suggestion(name, names));
    }
    const std::string& address = addresses.at(name);
    if (address == run_.job.target) return nullptr;
    const Endpoints& ends = run_.sessions.ends();
    const auto endpoint = in_context(name, [&] { return ends.open_other(address); });
    // A second connection to a file could wait for ever for the first.
    if (endpoint->name() == ends.target->name()) return nullptr;
    auto target = run_.sessions.open(name, [endpoint] { return endpoint->open_target(); });
    return target->place_of({}) == run_.target().place_of({}) ? nullptr : target;
}

Target& ScriptConnections::named(const std::string& name) {
    if (!open_.contains(name)) open_.emplace(name, open(name));
    return open_.at(name) ? *open_.at(name) : run_.target();
}

std::uint64_t ScriptConnections::execute(const std::string& name, const js::ScriptSql& sql) {
    Target& target = named(name);
    auto* database = target.part<StatementTarget>();
    if (database == nullptr) fail("{}: the target is no database, and runs no SQL", name);
    const bool joins = &target == &run_.target();
    const Capabilities& can = target.types().can;
    const js::Rendered rendered = render(sql, can, *database, joins);
    if (rendered.statements.empty()) return 0;
    // Where DDL commits, some tables cannot roll back either.
    run_.retry.has_effects |=
        !joins || !can.transactional_ddl || run_.job.commit == CommitScope::batch;

    const std::uint64_t rows = in_context(name, [&] {
        if (!joins && rendered.statements.size() == 1)
            return database->execute(rendered.statements[0], {});
        if (!joins) database->begin();
        if (joins && !has_begun_load_) database->begin_load();
        has_begun_load_ |= joins;
        // The script may catch a failure, and go on.
        std::expected<std::uint64_t, Error> outcome;
        try {
            outcome = database->try_all(rendered.statements);
        } catch (const Error& error) {
            // But not once its earlier statements may have been undone.
            run_.sessions.stop({error.kind(), name + ": " + error.what()});
            throw;
        }
        if (!joins) database->commit();
        if (!outcome) throw Error(outcome.error());
        return *outcome;
    });
    return rendered.changes_rows ? rows : 0;
}

}  // namespace rowhaul
