#pragma once

#include "core/sql_tokens.hpp"
#include "rowhaul/job.hpp"

namespace rowhaul {

/// Refuses what is wrong whatever the databases hold. Returns the job with its SQL trimmed.
Job checked_job(Job job, const SqlSyntax& source, const SqlSyntax& target);

std::string_view to_string(Mode mode);

}  // namespace rowhaul
