#pragma once

#include <functional>

#include "api/job.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul {

Status status_of(const Error& error);

/// The report of something that failed before it had one.
Report report_of(const Error& error);

/// Times the work, and puts what it throws in the report that it fills.
Report reported(const JobSpec& job, const std::function<void(Report&)>& work);

/// One line, with no password.
std::string message_of(const Error& error);

}  // namespace rowhaul
