#include "project/addresses.hpp"

#include "core/file_address.hpp"
#include "core/strings.hpp"
#include "core/url.hpp"

namespace rowhaul::project {
namespace {

namespace fs = std::filesystem;

/// Where its path starts, if it names a place on this machine.
std::optional<std::size_t> start_of_path(const std::string& address) {
    if (address.empty() || address == "-" || lower(address).starts_with("odbc:"))
        return std::nullopt;
    if (!address.contains("://")) return 0;
    const auto slashes = address.find(":///");
    if (!one_of(scheme_of(address), {"sqlite", "sqlite3"}) || slashes == std::string::npos ||
        one_of(address.substr(slashes + 4), {"", ":memory:"}))
        return std::nullopt;
    return slashes + 4;
}

}  // namespace

std::string placed_in(const fs::path& folder, const std::string& address) {
    const auto start = start_of_path(address);
    return start ? address.substr(0, *start) + (folder / address.substr(*start)).string() : address;
}

bool is_standard_output(const std::string& address) {
    return one_of(address, {"-", "/dev/stdout", "/dev/fd/1"});
}

bool is_web_address(const std::string& address) {
    return one_of(scheme_of(address), {"http", "https"});
}

bool is_data_file(const std::string& address) {
    // With a format, every path that is no database's is a file address.
    return parse_file_address(address, "csv").has_value();
}

std::string database_file(const std::string& address) {
    const auto start = start_of_path(address);
    if (!start || is_data_file(address)) return {};
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(address.substr(*start)), ignored);
}

std::string kind_of_address(const std::string& address) {
    if (is_web_address(address)) return "http";
    if (lower(address).starts_with("odbc:")) return "odbc";
    if (!database_file(address).empty()) return "sqlite";
    if (is_data_file(address)) return "file";
    const std::string scheme = scheme_of(address);
    if (scheme.starts_with("postgres")) return "postgres";
    return one_of(scheme, {"mysql", "mariadb"}) ? scheme : "unknown";
}

}  // namespace rowhaul::project
