#pragma once

#include <filesystem>
#include <string>

#include "app/options/yaml.hpp"

namespace rowhaul::project {

/// Stops reading a little past `max_bytes`. Throws a usage error.
std::string read_text_file(const std::filesystem::path& path,
                           std::size_t max_bytes = options::max_yaml_bytes);

}  // namespace rowhaul::project
