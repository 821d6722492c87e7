#include "base/temporary_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace rowhaul {

std::string temporary_folder() {
    const char* const chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

std::FILE* open_nameless_file(const std::string& folder) {
    std::string path = folder + "/rowhaul-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) return nullptr;
    unlink(path.c_str());
    return fdopen(descriptor, "w+");
}

std::FILE* open_private_file(const std::string& path, bool appends) {
    const int descriptor =
        open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (appends ? O_APPEND : O_TRUNC), 0600);
    return descriptor < 0 ? nullptr : fdopen(descriptor, appends ? "a" : "w");
}

}  // namespace rowhaul
