#pragma once

#include <filesystem>

#include "app/project/variables.hpp"

namespace rowhaul::server {

/// Reads what one load adds to its rejects file. Make it before the load starts.
class RejectTail {
public:
    /// Unless the load `appends`, it empties the file first.
    RejectTail(std::filesystem::path file, bool appends);

    /// Those that are new, up to 1000 in all, each as the members of a JSON object.
    Strings read(const project::Variables& variables);

private:
    std::filesystem::path file_;
    std::filesystem::file_time_type untouched_;
    std::uintmax_t offset_ = 0;
    std::size_t count_ = 0;
};

}  // namespace rowhaul::server
