#include "app/server/api/call.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::server {
namespace {

Json json_of(const User& user) {
    return {{"name", user.name},
            {"role", to_string(user.role)},
            {"created_at", or_null(user.created_at)},
            {"built_in", user.created_at.empty()}};
}

std::string with_token(const User& user, const std::string& token) {
    return dump({{"name", user.name}, {"role", to_string(user.role)}, {"token", token}});
}

Response list_users(const Call& call) {
    return {dump(collect(call.server.users.all(), json_of))};
}

Response add_user(const Call& call) {
    const Body body(call.request, {"name", "role"});
    const std::string token = new_token();
    const Role role = role_named(body.required("role"));
    return {with_token(call.server.users.add(body.required("name"), role, token), token), 201};
}

Response change_role(const Call& call) {
    const Role role = role_named(Body(call.request, {"role"}).required("role"));
    return {dump(json_of(call.server.users.set_role(call.argument, role)))};
}

Response renew_token(const Call& call) {
    const std::string token = new_token();
    return {with_token(call.server.users.set_token(call.argument, token), token)};
}

Response remove_user(const Call& call) {
    call.server.users.remove(call.argument);
    return {.status = 204};
}

}  // namespace

Routes user_routes() {
    return {{"GET", "/api/users", Role::administrator, list_users},
            {"POST", "/api/users", Role::administrator, add_user},
            {"PUT", "/api/users/{}", Role::administrator, change_role},
            {"DELETE", "/api/users/{}", Role::administrator, remove_user},
            {"POST", "/api/users/{}/token", Role::administrator, renew_token}};
}

}  // namespace rowhaul::server
