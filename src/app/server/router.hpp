#pragma once

#include "app/server/api/call.hpp"

namespace rowhaul::server {

/// Decides who may ask what, and hands each request to its route or file.
class Router {
public:
    /// Without TLS, a request must be addressed to this machine or to one of `proxy_hosts`.
    Router(Services& server, bool has_tls, Strings proxy_hosts);

    /// Never throws.
    Response answer(const Request& request) const;

private:
    void check_site(const Request& request) const;
    Response dispatch(const Request& request) const;

    Services& server_;
    bool has_tls_;
    Strings proxy_hosts_;
    Routes routes_;
};

}  // namespace rowhaul::server
