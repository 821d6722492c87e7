#include "core/url.hpp"

#include <arpa/inet.h>

#include "core/fail.hpp"
#include "core/strings.hpp"

namespace rowhaul {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A % that starts no escape stands for itself, as people type it in passwords.
std::string decoded(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = text[i] == '%' ? from_hex(text.substr(i + 1, 2)) : std::nullopt;
        if (byte && byte->size() == 1) {
            result += *byte;
            i += 2;
        } else {
            result += text[i];
        }
    }
    return result;
}

/// Where "?name=" first appears. A bare ? may be part of a password.
std::size_t start_of_parameters(std::string_view text) {
    for (auto mark = text.find('?'); mark != npos; mark = text.find('?', mark + 1)) {
        const auto end = text.find_first_not_of(std::string(letters) + "_-", mark + 1);
        if (end == npos ? !text.substr(mark).contains('@') : end > mark + 1 && text[end] == '=') {
            return mark;
        }
    }
    return text.size();
}

Url::Host parse_host(std::string_view text) {
    const auto bracket = text.starts_with('[') ? text.find(']') : npos;
    const auto colon = text.find(':', bracket == npos ? 0 : bracket);
    Url::Host host{decoded(bracket == npos ? text.substr(0, colon) : text.substr(1, bracket - 1))};
    if (colon == npos || colon + 1 == text.size()) return host;
    host.port = text.substr(colon + 1);
    if (const auto port = to_integer(host.port); !port || *port < 1 || *port > 65535) {
        fail(ErrorKind::usage,
             "the port in the address is not a number from 1 to 65535; write "
             "scheme://user:password@host:port/database, and percent-encode a ? in the password");
    }
    return host;
}

}  // namespace

std::string scheme_of(std::string_view address) {
    const auto scheme = address.substr(0, address.find("://"));
    if (scheme.size() == address.size() || scheme.find_first_of("/:@= ") != npos) return {};
    return lower(scheme.substr(0, scheme.find('+')));
}

Url parse_url(std::string_view address) {
    Url url;
    auto rest = address.substr(address.find("://") + 3);
    const auto mark = start_of_parameters(rest);
    for (const auto& pair : split(rest.substr(std::min(mark + 1, rest.size())), '&')) {
        if (pair.empty()) continue;
        const auto equals = pair.find('=');
        if (equals == npos) {
            fail(ErrorKind::usage, "a parameter in the address has no value; write name=value");
        }
        url.parameters.emplace_back(decoded(pair.substr(0, equals)),
                                    decoded(pair.substr(equals + 1)));
    }
    rest = rest.substr(0, mark);
    if (const auto at = rest.rfind('@'); at != npos) {
        const auto colon = rest.substr(0, at).find(':');
        url.user = decoded(rest.substr(0, std::min(colon, at)));
        if (colon != npos) url.password = decoded(rest.substr(colon + 1, at - colon - 1));
        rest.remove_prefix(at + 1);
    }
    const auto slash = rest.find('/');
    if (slash != npos) url.database = decoded(rest.substr(slash + 1));
    url.hosts = collect(split(rest.substr(0, slash), ','), parse_host);
    return url;
}

bool is_local_host(std::string_view host) {
    if (host.empty() || host[0] == '/' || host[0] == '@') return true;
    in_addr address{};
    if (inet_pton(AF_INET, std::string(host).c_str(), &address) == 1) {
        return ntohl(address.s_addr) >> 24 == 127;
    }
    return host == "::1" || equal_ignoring_case(host, "localhost");
}

std::string without_passwords(std::string_view text) {
    return join(split(text, ' '), " ", [](std::string word) {
        const auto scheme = word.find("://");
        const auto colon = word.find(':', scheme == npos ? 0 : scheme + 3);
        if (const auto at = word.rfind('@'); scheme != npos && at != npos && colon < at) {
            word.replace(colon + 1, at - colon - 1, "***");
        }
        if (const auto key = lower(word).find("password="); key != npos) {
            word.replace(key + 9, npos, "***");
        }
        return word;
    });
}

}  // namespace rowhaul
