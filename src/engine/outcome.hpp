#pragma once

#include "engine/attempt.hpp"
#include "engine/job_ends.hpp"
#include "rowhaul/job.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul {

Status status_of(const Error& error);
/// Gives the report of a finished run that rejected rows its status, and says where they are.
void note_rejects(const Rejects& rejects, Report& report);

/// The report of something that failed before it had one.
Report report_of(const Error& error);

/// Times the work, and puts what it throws in the report that it fills.
Report reported(const Job& job, const std::function<void(Report&)>& work);

/// One line, with no password.
std::string message_of(const Error& error);

/// Runs `attempt` on new sessions until it succeeds, or fails by anything but a passing fault.
/// The waits in between grow, and start small again after progress.
void with_retries(const Databases& databases, const Cancellation& cancellation, Memory& memory,
                  Observer& observer, const std::function<void(Sessions&)>& attempt);

}  // namespace rowhaul
