#pragma once

#include <string>

namespace rowhaul::project {

/// The JSON Schema of a project file, for editors.
std::string json_schema();

}  // namespace rowhaul::project
