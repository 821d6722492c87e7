#pragma once

#include "app/project/project.hpp"
#include "pipeline/sessions.hpp"

// The built-in `staging`: a DuckDB file, which takes over from the SQLite file of 0.3.0.

namespace rowhaul::project {

/// Relative to the project's folder.
std::string staging_address(const std::filesystem::path& project_file);
/// The file that has the staged tables now. Nothing before the first load.
std::optional<std::string> staged_file(const Project& project);
/// Makes its folder, and carries the tables and their state over if that is still to do. Returns
/// notes for the user.
Strings set_up_staging(const Project& project, const Cancellation& stop);

}  // namespace rowhaul::project
