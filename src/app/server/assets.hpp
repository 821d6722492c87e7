#pragma once

#include <span>
#include <string_view>

namespace rowhaul::server {

/// A file that is built into the program.
struct Asset {
    /// As in a URL: "/index.html".
    std::string_view path;
    std::string_view type;
    std::string_view bytes;
};

/// The dashboard's files. The build generates this function from web/.
std::span<const Asset> dashboard_assets();

}  // namespace rowhaul::server
