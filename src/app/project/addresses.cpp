#include "app/project/addresses.hpp"

#include "connectors/registry.hpp"

namespace rowhaul::project {
namespace {

namespace fs = std::filesystem;

AddressInfo info_of(const std::string& address) {
    return inspect_address(address).value_or(AddressInfo{"unknown"});
}

}  // namespace

std::string placed_in(const fs::path& folder, const std::string& address) {
    const auto start = info_of(address).path_start;
    return start ? address.substr(0, *start) + (folder / address.substr(*start)).string() : address;
}

bool is_standard_output(const std::string& address) {
    return one_of(address, {"-", "/dev/stdout", "/dev/fd/1"});
}

bool is_web_address(const std::string& address) {
    return info_of(address).form == AddressInfo::Form::api;
}

bool is_data_file(const std::string& address) {
    return info_of(address).form == AddressInfo::Form::files;
}

std::string database_file(const std::string& address) {
    const AddressInfo info = info_of(address);
    if (!info.path_start || !is_database(address)) return {};
    std::error_code ignored;
    return fs::weakly_canonical(
        fs::absolute(address.substr(0, info.path_end).substr(*info.path_start)), ignored);
}

std::string kind_of_address(const std::string& address) {
    return info_of(address).kind;
}

}  // namespace rowhaul::project
