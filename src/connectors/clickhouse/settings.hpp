#pragma once

#include <span>
#include <string_view>

namespace rowhaul::clickhouse {

/// With these values, a user's profile can neither hide rows nor change what rowhaul's SQL means.
/// A server gets those that it has.
struct Setting {
    std::string_view name;
    std::string_view value;
    enum class Need { reading, speed, writing } need;
};

std::span<const Setting> wanted_settings();

}  // namespace rowhaul::clickhouse
