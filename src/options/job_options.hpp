#pragma once

#include "options/option.hpp"
#include "rowhaul/job.hpp"

namespace rowhaul::options {

constexpr unsigned for_any = for_copy | for_verify | for_sync | for_select | for_shards;

/// The options that any of these commands take, bound to `job`. The command line, the project
/// file and its JSON Schema are all made from them.
Options job_options(Job& job, unsigned uses = for_any);

}  // namespace rowhaul::options
