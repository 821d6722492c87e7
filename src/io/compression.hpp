#pragma once

#include <filesystem>

#include "base/strings.hpp"

namespace rowhaul {

enum class Compression { none, gzip, zstd };

/// What the name's last extension says, in any letter case.
inline Compression compression_named(std::string_view name) {
    const std::string extension = lower(std::filesystem::path(name).extension().string());
    return extension == ".gz"    ? Compression::gzip
           : extension == ".zst" ? Compression::zstd
                                 : Compression::none;
}

}  // namespace rowhaul
