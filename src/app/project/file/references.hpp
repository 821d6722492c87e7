#pragma once

#include "app/project/project.hpp"

namespace rowhaul::project {

/// Refuses names that stand for nothing, scripts that run themselves, and scripts that are too
/// large or too deep once the scripts that they run are counted in.
void check_references(const Project& project);

/// Says that the project has no such connection, and which it has.
std::string unknown_connection(const Project& project, const std::string& name);

}  // namespace rowhaul::project
