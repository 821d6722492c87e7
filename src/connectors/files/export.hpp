#pragma once

#include <filesystem>

#include "connectors/files/address.hpp"
#include "pipeline/encoded/encoded_target.hpp"

namespace rowhaul::files {

struct Export {
    FileAddress address;
    std::shared_ptr<const Format> format;

    /// As `--format` spells it.
    std::string kind() const;
};

/// The address as a full path, without links; or `-`.
std::string resolved(const std::string& address);
/// Standard output, a named pipe or a device.
bool is_stream(const FileAddress& address);

/// One file, or a folder with a file for each table.
std::shared_ptr<EncodedTarget> open_file_target(const Export& target, const JobSpec& job);
std::shared_ptr<EncodedTarget> open_pipe_target(const Export& target, const JobSpec& job);

}  // namespace rowhaul::files
