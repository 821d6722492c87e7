#pragma once

#include <semaphore>

#include "app/server/runs/scheduler.hpp"
#include "app/server/users.hpp"

namespace rowhaul::server {

/// The parts of a running server.
struct Services {
    Users& users;
    History& history;
    Events& events;
    Runner& runner;
    Workspace& workspace;
    Scheduler& scheduler;
    std::stop_token stop;
    /// Bounds the calls that connect to a database.
    std::counting_semaphore<> lookups{8};
};

/// A request's JSON object. All of this refuses with 400.
class Body {
public:
    Body(const Request& request, const Strings& known_keys);

    /// Null if it is absent or `null`.
    const options::Value* find(std::string_view key) const;
    /// Empty if it is absent.
    std::string text(std::string_view key) const;
    std::string required(std::string_view key) const;
    bool flag(std::string_view key) const;
    /// The members of an object; none if it is absent.
    std::vector<options::Value> members(std::string_view key) const;

private:
    options::Value value_;
};

/// One call of the API by a user who may make it.
struct Call {
    Services& server;
    const Request& request;
    /// Nothing only where no token is needed.
    std::optional<User> user;
    /// What stands for the {} of its route.
    std::string argument;

    bool is(Role role) const { return user && user->role >= role; }
    std::string user_name() const { return user ? user->name : ""; }
    /// These three read the query.
    std::string text(const std::string& key) const;
    std::string required(const std::string& key) const;
    std::int64_t number(const std::string& key, std::int64_t usual, std::int64_t least = 0,
                        std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
};

struct Route {
    std::string_view method;
    std::string_view path;
    /// The least that it needs.
    std::optional<Role> role;
    Response (*answer)(const Call&);
    /// The keys that its query may have. It ignores the query if there are none.
    Strings query_keys;
};

using Routes = std::vector<Route>;

Routes run_routes();
Routes project_routes();
Routes browser_routes();
Routes settings_routes();
Routes user_routes();
Routes status_routes();

/// That of `Authorization: Bearer`; empty if there is none.
std::string token_of(const Request& request);

}  // namespace rowhaul::server
