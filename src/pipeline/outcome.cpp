#include "pipeline/outcome.hpp"

#include "base/fail.hpp"
#include "base/url.hpp"

namespace rowhaul {
Status status_of(const Error& error) {
    switch (error.kind()) {
    case ErrorKind::usage: return Status::usage;
    case ErrorKind::busy: return Status::busy;
    case ErrorKind::cancelled: return Status::cancelled;
    case ErrorKind::timeout: return Status::timeout;
    default: return Status::failed;
    }
}

Report report_of(const Error& error) {
    return {.status = status_of(error), .error = message_of(error), .error_kind = error.kind()};
}

Report reported(const JobSpec& job, const std::function<void(Report&)>& work) {
    const auto started = std::chrono::steady_clock::now();
    Report report;
    try {
        work(report);
    } catch (...) {
        const Error error = current_error();
        report.status = status_of(error);
        report.error_kind = error.kind();
        report.error = message_of(error);
    }
    report.dry_run = job.dry_run;
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return report;
}

std::string message_of(const Error& error) {
    return one_line(without_passwords(error.what()));
}

}  // namespace rowhaul
