#include "connectors/files/export.hpp"

#include "base/fail.hpp"

namespace rowhaul::files {

namespace fs = std::filesystem;

std::string Export::kind() const {
    const std::string extensions = extension_of({*address.format, address.compression});
    return std::string(to_string(*address.format)) +
           extensions.substr(std::min(extensions.find('.', 1), extensions.size()));
}

std::string resolved(const std::string& address) {
    if (address == "-") return address;
    std::error_code failure;
    const fs::path path = fs::weakly_canonical(fs::absolute(address), failure);
    // The link of a descriptor need not lead to a name.
    if (failure && address.starts_with("/dev/")) return address;
    if (failure) fail("{}: {}", address, failure.message());
    return path.has_filename() ? path : path.parent_path();
}

bool is_stream(const FileAddress& address) {
    std::error_code ignored;
    return address.form == FileAddress::Form::standard || address.path == "/dev/stdout" ||
           address.path.starts_with("/dev/fd/") || fs::is_other(address.path, ignored);
}

}  // namespace rowhaul::files
