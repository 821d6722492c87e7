#pragma once

#include "api/job.hpp"
#include "app/project/variables.hpp"
#include "pipeline/report_json.hpp"

// What a form shows in the fields that are left to the project.

namespace rowhaul::server {

/// Those that a table's settings can override. The mode is absent if it depends on the table's key.
Json inherited_json(const JobSpec& job, std::size_t jobs, const project::Variables& variables);
/// The other options that change what is loaded or where it goes, each as "key: value".
Strings shaping_options(const JobSpec& job, const project::Variables& variables);

}  // namespace rowhaul::server
