#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace rowhaul::server {

struct Request {
    std::string method;
    /// As it was sent, without its query.
    std::string path;
    std::map<std::string, std::string> query;
    /// By lower-cased name.
    std::map<std::string, std::string> headers;
    /// Reads the body, which a refused request never needs. Throws past the limit of size.
    std::function<std::string()> read_body;

    std::string header(const std::string& name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? "" : found->second;
    }
};

struct Response {
    std::string body;
    int status = 200;
    std::string type = "application/json";
    /// In place of a body: waits for the next piece, and gives nothing at the end.
    std::function<std::optional<std::string>()> stream;
};

/// A refusal, with its HTTP status.
class HttpError : public std::runtime_error {
public:
    HttpError(int status, const std::string& message)
        : std::runtime_error(message), status_(status) {}
    int status() const { return status_; }

private:
    int status_;
};

template <class... Args>
[[noreturn]] void deny(int status, std::format_string<const Args&...> message,
                       const Args&... args) {
    throw HttpError(status, formatted(message, args...));
}

/// For JSON texts.
inline std::string json_array(const Strings& items) {
    return "[" + join(items, ",") + "]";
}

}  // namespace rowhaul::server
