#pragma once

#include <chrono>

#include "io/compression.hpp"
#include "io/http/address.hpp"
#include "io/ssh_tunnel.hpp"

namespace rowhaul::clickhouse {

struct Address {
    http::Address server;
    std::string user;
    std::string password;
    std::string database;
    std::string ca_file;
    /// Nothing for the best that the server has.
    std::optional<Compression> compression;
    std::shared_ptr<SshTunnel> tunnel;
    std::chrono::milliseconds commit_interval{1000};

    std::string name() const;
};

/// A malformed one is a usage error.
Address parse_address(const std::string& text);

}  // namespace rowhaul::clickhouse
