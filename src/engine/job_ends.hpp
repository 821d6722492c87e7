#pragma once

#include "engine/sessions.hpp"
#include "rowhaul/job.hpp"

// A job's source and target, before anything connects. A malformed address is a usage error.

namespace rowhaul {

std::shared_ptr<Database> open_source(const Job& job);
/// These two are for a job whose target is a database.
std::shared_ptr<Database> open_target(const Job& job);
Databases open_databases(const Job& job);

/// Refuses a `--rejects` that names this file, which is the job's source or target.
void check_rejects_apart(const Job& job, const std::string& file);

/// Throws what a copy would throw before it connects.
void check_job(const Job& job);

}  // namespace rowhaul
