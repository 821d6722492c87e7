#pragma once

#include <chrono>

#include "app/server/listener.hpp"

namespace rowhaul::server {

struct ServerOptions {
    /// A project file or its folder; empty for the current folder.
    std::string project;
    Endpoint endpoint;
    Strings proxy_hosts;
    /// The built-in administrator's. If it is empty, one is made.
    std::string token;
    std::uint64_t max_runs = 4;
    std::uint64_t max_queued = 100;
    std::chrono::milliseconds retention = std::chrono::days(30);
    std::string time_zone = "UTC";
};

struct Serving {
    std::string project;
    std::string url;
    /// Only if a token was made.
    std::string sign_in_link;
};

/// Serves until `stop`, then cancels its runs and waits for them. Throws if it cannot start.
void serve(const ServerOptions& options, const std::function<void(const Serving&)>& ready,
           const std::stop_token& stop);

}  // namespace rowhaul::server
