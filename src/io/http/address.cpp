#include "io/http/address.hpp"

#include "base/fail.hpp"
#include "base/url.hpp"

namespace rowhaul::http {
namespace {

constexpr auto npos = std::string_view::npos;

/// Escapes that are there already stay.
std::string encoded(std::string_view text) {
    return percent_encoded(text, [](char c) {
        return c > ' ' && c < 127 && !std::string_view("\"<>\\^`{|}").contains(c);
    });
}

[[noreturn]] void fail_malformed() {
    fail(ErrorKind::usage,
         "write the address as https://host:port/path?query, and percent-encode any / ? # in a "
         "user or password");
}

void read_host(std::string_view text, Address& address) {
    const bool is_ipv6 = text.starts_with('[');
    const auto colon = text.find(':', is_ipv6 ? text.find(']') : 0);
    address.host = lower(text.substr(0, colon));
    const std::string_view allowed =
        is_ipv6 ? "[]:.0123456789abcdef" : "-._0123456789abcdefghijklmnopqrstuvwxyz";
    const auto port =
        colon == npos ? address.tls ? 443 : 80 : to_integer(text.substr(colon + 1)).value_or(0);
    if (address.host.empty() || address.host.find_first_not_of(allowed) != npos ||
        is_ipv6 != address.host.ends_with(']') || port < 1 || port > 65535)
        fail_malformed();
    address.port = static_cast<int>(port);
}

/// Resolves its . and .. parts.
std::string without_dots(const std::string& path) {
    Strings kept;
    const Strings parts = split(path, '/');
    for (const std::string& part : parts) {
        if (part == ".." && kept.size() > 1) kept.pop_back();
        if (part != "." && part != "..") {
            kept.push_back(part);
        } else if (&part == &parts.back()) {
            kept.emplace_back();
        }
    }
    return join(kept, "/");
}

}  // namespace

std::string Address::origin() const {
    const std::string start = (tls ? "https://" : "http://") + host;
    return port == (tls ? 443 : 80) ? start : formatted("{}:{}", start, port);
}

bool is_address(std::string_view text) {
    const std::string start = lower(trim(text).substr(0, 8));
    return start.starts_with("http://") || start == "https://";
}

Address parse_address(std::string_view text) {
    if (!is_address(text)) fail_malformed();
    text = trim(text);
    Address address{.tls = text[4] != ':'};
    text.remove_prefix(text.find("://") + 3);
    std::string_view authority = text.substr(0, text.find_first_of("/?#"));
    text = text.substr(0, text.find('#')).substr(authority.size());
    if (const auto at = authority.rfind('@'); at != npos) {
        address.login = percent_decoded(authority.substr(0, at));
        if (!authority.substr(0, at).contains(':')) *address.login += ':';
        authority.remove_prefix(at + 1);
    }
    read_host(authority, address);
    const auto mark = text.find('?');
    address.path = text.starts_with('/') ? encoded(text.substr(0, mark)) : "/";
    if (mark != npos) address.query = encoded(text.substr(mark + 1));
    return address;
}

Address follow(const Address& base, std::string_view location) {
    const std::string given(trim(location));
    const auto end_of_scheme = given.find_first_of(":/?#");
    if (end_of_scheme != npos && given[end_of_scheme] == ':') return parse_address(given);
    if (given.starts_with("//")) return parse_address((base.tls ? "https:" : "http:") + given);
    const std::string start = given.starts_with('/') ? ""
                              : given.starts_with('?')
                                  ? base.path
                                  : base.path.substr(0, base.path.rfind('/') + 1);
    Address address = parse_address(base.origin() + start + given);
    address.path = without_dots(address.path);
    return address;
}

}  // namespace rowhaul::http
