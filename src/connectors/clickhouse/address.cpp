#include "connectors/clickhouse/address.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"
#include "io/storage/credentials.hpp"

namespace rowhaul::clickhouse {
namespace {

using Given = std::map<std::string, std::string>;

Given settings_in(const Url& url) {
    const Strings known{"secure",   "ssl-ca",   "compress", "user",
                        "password", "database", "ssh",      "commit-interval"};
    Given given;
    for (const auto& [name, value] : url.parameters) {
        const std::string key = replace_all(lower(name), "_", "-");
        // Its name is not repeated: it may be part of a password that holds an ampersand.
        if (!std::ranges::contains(known, key))
            fail(ErrorKind::usage, "the address has an unknown setting{}; ClickHouse takes {}",
                 suggestion(key, known), join(known, ", "));
        given[key] = value;
    }
    return given;
}

bool wants_tls(const std::string& scheme, const std::string& secure, bool is_near) {
    if (scheme != "clickhouse") return scheme.ends_with("https");
    if (secure.empty()) return !is_near;
    if (!one_of(lower(secure), {"1", "true", "yes", "on", "0", "false", "no", "off"}))
        fail(ErrorKind::usage, "secure takes true or false");
    return one_of(lower(secure), {"1", "true", "yes", "on"});
}

std::optional<Compression> compression_asked(const std::string& word, bool is_local) {
    // On this machine it would only cost time.
    if (word.empty()) return is_local ? std::optional(Compression::none) : std::nullopt;
    if (!one_of(word, {"zstd", "gzip", "none"}))
        fail(ErrorKind::usage, "compress takes zstd, gzip or none");
    return word == "zstd"   ? Compression::zstd
           : word == "gzip" ? Compression::gzip
                            : Compression::none;
}

}  // namespace

std::string Address::name() const {
    return formatted("clickhouse://{}:{}/{}", tunnel ? tunnel->name_of(server.host) : server.host,
                     server.port, database);
}

Address parse_address(const std::string& text) {
    const std::string scheme = lower(text.substr(0, text.find("://")));
    const Url url = parse_url(text);
    if (!one_of(scheme, {"clickhouse", "clickhouse+http", "clickhouse+https"}) ||
        url.hosts.size() != 1 || url.hosts[0].name.empty())
        fail(ErrorKind::usage,
             "write the address as clickhouse://user@host:port/database, with the port of the "
             "server's HTTP interface");
    Given given = settings_in(url);
    const auto first_of = [](const Strings& choices) {
        const auto found = std::ranges::find_if_not(choices, &std::string::empty);
        return found == choices.end() ? std::string() : *found;
    };
    Address address{.user = first_of({url.user, given["user"],
                                      storage::variable({"CLICKHOUSE_USER"}), "default"}),
                    .password = url.password.value_or(
                        first_of({given["password"], storage::variable({"CLICKHOUSE_PASSWORD"})})),
                    .database = first_of({url.database, given["database"], "default"}),
                    .ca_file = given["ssl-ca"]};
    if (!given["ssh"].empty()) address.tunnel = std::make_shared<SshTunnel>(given["ssh"]);
    const auto& [host, port] = url.hosts[0];
    const bool tls = wants_tls(scheme, given["secure"], is_local_host(host) && port != "8443");
    address.server = http::parse_address(formatted("{}://{}:{}/", tls ? "https" : "http",
                                                   host.contains(':') ? "[" + host + "]" : host,
                                                   first_of({port, tls ? "8443" : "8123"})));
    address.compression =
        compression_asked(lower(given["compress"]), is_local_host(host) && !address.tunnel);
    if (given.contains("commit-interval")) {
        const auto span = parse_span(given["commit-interval"]);
        if (!span) fail(ErrorKind::usage, "commit_interval takes a span of time, such as 5s");
        address.commit_interval = *span;
    }
    return address;
}

}  // namespace rowhaul::clickhouse
