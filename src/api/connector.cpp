#include "api/connector.hpp"

#include <filesystem>

#include "base/fail.hpp"
#include "base/url.hpp"

namespace rowhaul {

std::optional<AddressInfo> inspect_database_file(const std::string& address, const Strings& schemes,
                                                 const Strings& extensions) {
    AddressInfo info{schemes[0]};
    if (std::ranges::contains(schemes, scheme_of(address))) {
        const std::size_t slash = address.find("://") + 3;
        const std::string path = address.substr(slash);
        if (path.starts_with('/') && !one_of(path, {"/", "/:memory:"})) info.path_start = slash + 1;
        return info;
    }
    const std::string extension = lower(std::filesystem::path(address).extension().string());
    if (address.contains("://") || !std::ranges::contains(extensions, extension))
        return std::nullopt;
    info.path_start = 0;
    return info;
}

std::string database_path(const std::string& address, const AddressInfo& info,
                          std::string_view name) {
    if (!info.path_start) {
        fail(ErrorKind::usage, "write {0} address as {1}:///relative/path or {1}:////absolute/path",
             name, info.kind);
    }
    const std::string path = address.substr(0, info.path_end).substr(*info.path_start);
    std::error_code failure;
    const auto file = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
    if (failure) fail("{}: {}", path, failure.message());
    return file;
}

void refuse_if(bool given, std::string_view option, std::string_view reason) {
    if (given) fail(ErrorKind::usage, "{} {}", option, reason);
}

}  // namespace rowhaul
