#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/strings.hpp"

namespace rowhaul::http {

/// Errors about an address never repeat it: any part but its origin may be a secret.
struct Address {
    bool tls = false;
    /// In lower case; an IPv6 address has its brackets.
    std::string host;
    int port = 0;
    /// Percent-encoded.
    std::string path;
    std::string query;
    /// "user:password", decoded.
    std::optional<std::string> login;

    /// "https://host:port"
    std::string origin() const;
    std::string target() const { return query.empty() ? path : path + "?" + query; }
};

bool is_address(std::string_view text);
/// A malformed one is a usage error.
Address parse_address(std::string_view text);
/// Where a `Location` header leads from `base`.
Address follow(const Address& base, std::string_view location);

}  // namespace rowhaul::http
