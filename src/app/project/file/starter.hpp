#pragma once

#include <filesystem>

#include "base/strings.hpp"

namespace rowhaul::project {

/// Writes a small project that runs as it is, and returns the files that it made. Refuses a folder
/// that has a project, and overwrites nothing.
Strings start_project(const std::filesystem::path& folder);

}  // namespace rowhaul::project
