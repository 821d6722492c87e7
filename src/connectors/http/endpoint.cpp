#include "connectors/http/endpoint.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/url.hpp"
#include "base/utf8.hpp"
#include "data/codecs/json.hpp"

namespace rowhaul::http {
namespace {

bool is_token(std::string_view name) {
    return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
        return (c < 128 && std::isalnum(c) != 0) ||
               std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(c));
    });
}

Headers checked_headers(const JobSpec& job, const Address& address) {
    Headers headers;
    for (const auto& [name, given] : job.extra.pairs("headers")) {
        // What is no name may be a misplaced token, so it is not repeated.
        if (!is_token(name))
            fail(ErrorKind::usage, "a header's name takes only letters, digits and - or _");
        // A token that is read from a file often ends in a line break.
        const std::string value(trim(given));
        const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 127; };
        if (std::ranges::any_of(value, is_control))
            fail(ErrorKind::usage, "the header {} holds a line break or control character", name);
        if (one_of(lower(name), {"content-length", "transfer-encoding", "content-encoding",
                                 "idempotency-key", "expect"}))
            fail(ErrorKind::usage, "the header {} is rowhaul's own to set; leave it out", name);
        if (has_header(headers, name)) fail(ErrorKind::usage, "the header {} is given twice", name);
        headers.emplace_back(name, value);
    }
    if (!address.login) return headers;
    if (has_header(headers, "Authorization"))
        fail(ErrorKind::usage, "give either a user in the address or an Authorization header");
    headers.emplace_back("Authorization", basic_authorization(*address.login));
    return headers;
}

std::string checked_envelope(std::string_view given) {
    given = trim(given);
    if (given.empty()) return std::string(rows_mark);
    if (!is_utf8(given)) fail(ErrorKind::usage, "--envelope is not valid UTF-8");
    if (given.find_first_of("{[") == std::string_view::npos) {
        Bytes key;
        write_json_string(given, key);
        return formatted("{{{}:{}}}", key.view(), rows_mark);
    }
    const auto mark = given.find(rows_mark);
    if (mark == std::string_view::npos || given.rfind(rows_mark) != mark || !scan_json(given) ||
        !scan_json(replace_all(given, rows_mark, "[]"))) {
        fail(ErrorKind::usage,
             R"(--envelope is a key's name, or JSON that has {0} as one value: {{"data": {0}}})",
             rows_mark);
    }
    return std::string(given);
}

/// By its name, it says who calls, or changes from call to call.
bool is_credential(std::string_view name) {
    constexpr std::array<std::string_view, 11> signs{"auth", "token",   "key",       "secret",
                                                     "pass", "cookie",  "sig",       "session",
                                                     "date", "expires", "credential"};
    const std::string lowered = lower(name);
    return std::ranges::any_of(signs, [&](auto sign) { return lowered.contains(sign); });
}

Strings secrets_of(const Endpoint& endpoint) {
    const Address& address = endpoint.address;
    Strings secrets = split(address.login.value_or(""), ':');
    for (const auto& [name, value] : endpoint.headers) extend(secrets, split(value, ' '));
    for (const std::string& pair : split(address.query, '&')) {
        const std::string value = pair.substr(pair.find('=') + 1);
        extend(secrets, {value, percent_decoded(value)});
    }
    // A webhook's token is a long part of its path.
    for (const std::string& part : split(address.path, '/')) {
        if (part.size() >= 16) secrets.push_back(part);
    }
    std::erase_if(secrets, [](const std::string& secret) { return secret.size() < 3; });
    return secrets;
}

}  // namespace

Endpoint::Endpoint(const JobSpec& job)
    : address(parse_address(job.target)),
      headers(checked_headers(job, address)),
      ca_file(job.extra.text("ca_file")),
      retries(job.extra.number("http_retries").value_or(5)),
      envelope(checked_envelope(job.extra.text("envelope"))) {
    if (!ca_file.empty() && !address.tls)
        fail(ErrorKind::usage, "--ca-file needs an https:// address");
}

std::string Endpoint::excerpt(std::string_view text) const {
    // Pieces count too, since an echo may be escaped or cut.
    constexpr std::size_t piece = 5;
    std::string shown(text);
    for (const std::string& secret : secrets_of(*this)) {
        const std::size_t size = std::min(piece, secret.size());
        for (std::size_t at = 0; at + size <= text.size(); ++at) {
            if (secret.contains(text.substr(at, size))) shown.replace(at, size, size, '*');
        }
    }
    shown = one_line(utf8_prefix(shown, 300));
    return is_utf8(shown) ? shown : "";
}

std::string Endpoint::variant() const {
    Strings parts{envelope};
    for (const std::string& pair : split(address.query, '&')) {
        if (!is_credential(pair.substr(0, pair.find('=')))) parts.push_back(pair);
    }
    for (const auto& [name, value] : headers) {
        if (!is_credential(name)) parts.push_back(lower(name) + ":" + value);
    }
    std::ranges::sort(parts);
    return formatted("{:016x}", hash_of(join(parts, "\n")));
}

bool has_header(const Headers& headers, std::string_view name) {
    return std::ranges::any_of(
        headers, [&](const auto& header) { return equal_ignoring_case(header.first, name); });
}

}  // namespace rowhaul::http
