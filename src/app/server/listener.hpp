#pragma once

#include <stop_token>

#include "app/server/http.hpp"

namespace rowhaul::server {

struct Endpoint {
    std::string host = "127.0.0.1";
    /// 0 takes a free one.
    std::uint64_t port = 8750;
    /// For TLS: files in PEM form.
    std::string certificate;
    std::string key;
};

/// Answers requests, each connection on a thread of its own, until `stop`. Tells `ready` the port
/// once it has it. `answer` must not throw.
void listen(const Endpoint& endpoint, const std::function<Response(const Request&)>& answer,
            const std::function<void(int port)>& ready, const std::stop_token& stop);

}  // namespace rowhaul::server
