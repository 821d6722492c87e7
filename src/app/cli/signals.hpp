#pragma once

#include <stop_token>

namespace rowhaul::cli {

/// Call before any thread starts. The first SIGINT or SIGTERM asks to stop; another, a second or
/// more later, ends the process.
std::stop_token stop_on_signals();

}  // namespace rowhaul::cli
