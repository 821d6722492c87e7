#pragma once

#include "api/connector.hpp"

namespace rowhaul::files {

/// Files, globs, folders and pipes. It takes any path, so it comes after the databases that are
/// files.
extern const Connector connector;

}  // namespace rowhaul::files
