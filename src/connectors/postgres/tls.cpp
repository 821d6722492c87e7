#include "connectors/postgres/tls.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/fail.hpp"
#include "base/url.hpp"

namespace rowhaul::postgres {
namespace {

using ConnectionHandle = Handle<PGconn, PQfinish>;

ConnectionHandle connect_as_given(const Settings& settings) {
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : settings) {
        names.push_back(name.c_str());
        values.push_back(value.c_str());
    }
    names.push_back(nullptr);
    values.push_back(nullptr);
    return ConnectionHandle(PQconnectdbParams(names.data(), values.data(), 0));
}

/// libpq reads a service file only to connect. An invalid option stops it just after that.
Settings resolved(Settings settings) {
    settings["gssencmode"] = settings["password"] = "none";
    const Handle<PQconninfoOption, PQconninfoFree> options(
        PQconninfo(connect_as_given(settings).get()));
    Settings found;
    for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr;
         ++option) {
        const std::string_view usual = option->compiled == nullptr ? "" : option->compiled;
        if (option->val != nullptr && option->val != usual) found[option->keyword] = option->val;
    }
    return found;
}

bool has_own_authority(const Settings& chosen) {
    const char* home = std::getenv("HOME");
    std::error_code ignored;
    return chosen.contains("sslrootcert") ||
           (home != nullptr &&
            std::filesystem::exists(std::string(home) + "/.postgresql/root.crt", ignored));
}

bool complains_of(const ConnectionHandle& connection, std::string_view words) {
    return PQstatus(connection.get()) != CONNECTION_OK &&
           std::string_view(PQerrorMessage(connection.get())).contains(words);
}

/// With channel binding, libpq answers nothing but SCRAM, which keeps the password to itself.
ConnectionHandle connect_proven(Settings settings, const Settings& chosen) {
    if (!chosen.contains("channel_binding") || chosen.at("channel_binding") != "disable") {
        Settings bound = settings;
        bound["sslmode"] = bound["channel_binding"] = "require";
        auto connection = connect_as_given(bound);
        if (!complains_of(connection, "channel binding") &&
            !complains_of(connection, "certificate verify"))
            return connection;
    }
    settings["sslmode"] = "verify-full";
    if (!has_own_authority(chosen)) settings["sslrootcert"] = "system";
    if (!chosen.contains("host")) settings["host"] = chosen.at("hostaddr");
    auto connection = connect_as_given(settings);
    if (!complains_of(connection, "certificate") || complains_of(connection, "FATAL"))
        return connection;
    fail(
        "the PostgreSQL server did not prove who it is, by SCRAM's channel binding or by its "
        "certificate ({}); {}",
        one_line(split(PQerrorMessage(connection.get()), '\n').front()),
        chosen.contains("sslrootcert") && complains_of(connection, "does not match")
            ? "add sslmode=verify-ca to the address to accept any host name that this authority "
              "has signed"
            : "name its authority with ?sslrootcert=FILE, or add ?sslmode=require to the address "
              "to accept any server");
}

}  // namespace

Settings chosen_settings(const Settings& settings) {
    Settings chosen = resolved(settings);
    if (chosen.contains("sslmode")) return chosen;
    // A chosen `prefer` looks like the default, but only the default gives way to this.
    Settings strict = settings;
    strict["sslrootcert"] = "system";
    if (!resolved(strict).contains("sslmode")) chosen["sslmode"] = "prefer";
    return chosen;
}

ConnectionHandle connect_safely(Settings settings) {
    const Settings chosen = chosen_settings(settings);
    if (chosen.contains("sslmode")) return connect_as_given(settings);
    const auto list = [&](const char* name) {
        return chosen.contains(name) ? split(chosen.at(name), ',') : Strings();
    };
    Strings hosts = list("hostaddr");
    // Where a host has no address, its name counts.
    if (hosts.empty() || std::ranges::contains(hosts, "")) extend(hosts, list("host"));
    if (!std::ranges::all_of(hosts, is_local_host)) return connect_proven(settings, chosen);
    if (chosen.contains("sslrootcert")) settings["sslmode"] = "verify-ca";
    return connect_as_given(settings);
}

}  // namespace rowhaul::postgres
