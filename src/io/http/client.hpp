#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <utility>

#include "io/http/address.hpp"

namespace rowhaul::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// What AWS's Signature Version 4 needs.
struct Signing {
    std::string key_id;
    std::string secret;
    std::string region;
    std::string service;
};

struct Request {
    std::string method = "GET";
    Address address;
    Headers headers;
    std::string_view body;
    std::optional<Signing> signing;
    /// No more of the answer's body is read.
    std::size_t most_bytes = std::size_t{1} << 30;
    /// The answer may come compressed, and is given as it was before that.
    bool takes_compressed = false;
    /// If set, the server may work on it in silence for any time. This is asked now and then
    /// whether the server is still there.
    std::function<bool()> is_alive;
    /// A port of 127.0.0.1 that leads to the address, as a tunnel's does.
    unsigned tunnel_port = 0;
};

struct Answer {
    /// 0 if none came.
    int status = 0;
    /// Why none came.
    std::string fault;
    bool fault_passes = false;
    /// No byte of the request has left.
    bool unsent = false;
    /// An earlier try may have had its effect too.
    bool is_repeat = false;

    /// By their names in lower case.
    std::map<std::string, std::string> headers;
    std::string body;
    bool is_cut_short = false;

    /// Empty if there is none.
    std::string header(const std::string& name) const {
        return headers.contains(name) ? headers.at(name) : "";
    }
};

/// An answer that is read as it comes.
class Download {
public:
    virtual ~Download() = default;
    /// Waits for more of the body. Empty at its end, and valid until the next call.
    virtual std::string_view next(const std::stop_token& stop) = 0;
    /// Without its body. Once that has ended, it tells whether all of it came.
    virtual const Answer& answer() const = 0;
};

/// A request whose body is sent as it is made.
class Upload {
public:
    virtual ~Upload() = default;
    /// Returns once the bytes have left, or false if the request has ended early.
    virtual bool write(std::string_view bytes, const std::stop_token& stop) = 0;
    virtual Answer finish(const std::stop_token& stop) = 0;
};

/// Sends one request at a time, on connections that it keeps. It follows no redirect, and sends
/// nothing twice.
class Client {
public:
    /// Without a `ca_file`, the system's authorities are trusted.
    explicit Client(std::string ca_file);

    Answer send(const Request& request, const std::stop_token& stop);
    /// The request's body must outlast it, and the client sends nothing else meanwhile.
    std::unique_ptr<Download> download(const Request& request);
    /// The same for a POST, whose own body is left out. Dropping it cuts the request short.
    std::unique_ptr<Upload> upload(const Request& request);
    /// Reads only the start of the answer's body.
    Answer post(const Address& address, const Headers& headers, std::string_view body,
                const std::stop_token& stop) {
        return send({"POST", address, headers, body, std::nullopt, 4096}, stop);
    }

private:
    std::string ca_file_;
    /// libcurl's multi handle, which has the connections.
    std::shared_ptr<void> transfers_;
};

/// The value of an `Authorization` header for "user:password".
std::string basic_authorization(const std::string& login);

}  // namespace rowhaul::http
