#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include "io/http/address.hpp"

namespace rowhaul::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Answer {
    /// 0 if none came.
    int status = 0;
    /// Why none came.
    std::string fault;
    bool fault_passes = false;
    /// No byte of the request has left.
    bool unsent = false;

    std::string location;
    std::string retry_after;
    /// Its start.
    std::string body;
};

/// Sends one request at a time, on a connection that it keeps. It follows no redirect.
class Client {
public:
    /// Without a `ca_file`, the system's authorities are trusted.
    explicit Client(std::string ca_file) : ca_file_(std::move(ca_file)) {}

    Answer post(const Address& address, const Headers& headers, std::string_view body,
                const std::stop_token& stop);

private:
    struct Connection;

    std::string ca_file_;
    std::string origin_;
    std::shared_ptr<Connection> connection_;
};

/// The value of an `Authorization` header for "user:password".
std::string basic_authorization(const std::string& login);

}  // namespace rowhaul::http
