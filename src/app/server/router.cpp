#include "app/server/router.hpp"

#include "app/server/assets.hpp"
#include "base/url.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::server {
namespace {

/// Of "name:port" or "[::1]:port".
std::string host_of(const std::string& authority) {
    return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                      : authority.substr(0, authority.find(':'));
}

/// What stands for the pattern's {}, if the path matches.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
    const auto hole = pattern.find("{}");
    if (hole == std::string_view::npos)
        return pattern == path ? std::optional<std::string>("") : std::nullopt;
    const std::string_view ending = pattern.substr(hole + 2);
    if (path.size() <= hole + ending.size() || !path.starts_with(pattern.substr(0, hole)) ||
        !path.ends_with(ending))
        return std::nullopt;
    const std::string_view part = path.substr(hole, path.size() - hole - ending.size());
    return part.contains('/') ? std::nullopt : std::optional(percent_decoded(part));
}

/// The dashboard's pages are all one file.
Response asset(const Request& request) {
    if (!one_of(request.method, {"GET", "HEAD"})) deny(405, "this address takes only GET");
    const bool is_page = request.path.find('.', request.path.rfind('/')) == std::string::npos;
    const auto assets = dashboard_assets();
    const auto found = std::ranges::find(
        assets, is_page ? std::string_view("/index.html") : request.path, &Asset::path);
    if (found == assets.end()) deny(404, "there is no such file");
    return {.body = std::string(found->bytes), .type = std::string(found->type)};
}

/// A mistyped filter would otherwise pass for none.
void check_query(const Route& route, const Request& request) {
    for (const auto& [key, value] : request.query) {
        if (!route.query_keys.empty() && !std::ranges::contains(route.query_keys, key))
            deny(400, "this address takes no {}; it takes {}", key, join(route.query_keys, ", "));
    }
}

}  // namespace

Router::Router(Services& server, bool has_tls, Strings proxy_hosts)
    : server_(server), has_tls_(has_tls), proxy_hosts_(std::move(proxy_hosts)) {
    for (std::string& host : proxy_hosts_) host = host_of(lower(host));
    for (const auto routes :
         {run_routes, project_routes, browser_routes, settings_routes, user_routes, status_routes})
        extend(routes_, routes());
}

Response Router::answer(const Request& request) const {
    try {
        check_site(request);
        return dispatch(request);
    } catch (const Busy& busy) {
        return {dump({{"error", busy.what()}, {"id", or_null(busy.holder)}}), busy.status()};
    } catch (const HttpError& error) {
        return {dump({{"error", error.what()}}), error.status()};
    } catch (...) {
        return {dump({{"error", message_of(current_error())}}), 500};
    }
}

/// Another site can point its own name at this machine. With TLS, the certificate rules that out.
void Router::check_site(const Request& request) const {
    const std::string authority = lower(request.header("host"));
    const std::string host = host_of(authority);
    const bool is_local = is_local_host(host) && !host.starts_with('/') && !host.starts_with('@');
    if (!has_tls_ && !is_local && !std::ranges::contains(proxy_hosts_, host))
        deny(403, "this server does not answer to that name; behind a proxy, add --proxy-host");
    const std::string origin = lower(request.header("origin"));
    if (origin.empty() || origin == (has_tls_ ? "https://" : "http://") + authority) return;
    const std::string_view secure = "https://";
    if (!origin.starts_with(secure) ||
        !std::ranges::contains(proxy_hosts_, host_of(origin.substr(secure.size()))))
        deny(403, "pages of other sites cannot call this server");
}

Response Router::dispatch(const Request& request) const {
    const bool is_api = request.path == "/api" || request.path.starts_with("/api/");
    Call call{server_, request, server_.users.with_token(token_of(request))};
    if (is_api && !call.user) deny(401, "send a valid token, as `Authorization: Bearer TOKEN`");
    Strings methods;
    for (const Route& route : routes_) {
        const auto argument = match(route.path, request.path);
        if (!argument) continue;
        methods.emplace_back(route.method);
        if (route.method != (request.method == "HEAD" ? "GET" : request.method)) continue;
        if (route.role && !call.is(*route.role))
            deny(403, "this takes the role {}", to_string(*route.role));
        check_query(route, request);
        call.argument = *argument;
        return route.answer(call);
    }
    if (!methods.empty()) deny(405, "this address takes only {}", join(methods, " and "));
    if (is_api) deny(404, "the API has no such address; see /api/openapi.json");
    return asset(request);
}

}  // namespace rowhaul::server
