#pragma once

#include <functional>
#include <string_view>

namespace rowhaul::server {

/// Runs `step`. A fault goes to standard error, since it must not stop a load or the server.
void or_complain(std::string_view doing, const std::function<void()>& step);

}  // namespace rowhaul::server
