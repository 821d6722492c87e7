#pragma once

#include "api/job.hpp"
#include "api/option.hpp"

namespace rowhaul::options {

/// The options that any of these commands take, bound to `job`. The command line, the project
/// file and its JSON Schema are all made from them.
Options job_options(JobSpec& job, unsigned uses = for_any);

}  // namespace rowhaul::options
