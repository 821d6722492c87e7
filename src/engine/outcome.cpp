#include "engine/outcome.hpp"

#include "core/fail.hpp"
#include "core/url.hpp"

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

void note_rejects(const Rejects& rejects, Report& report) {
    if (std::ranges::none_of(report.tables,
                             [](const TableReport& table) { return table.rows.rejected > 0; }))
        return;
    report.status = Status::rejects;
    report.notes.push_back(formatted("the rejected rows are in {}", rejects.path()));
}

Report report_of(const Error& error) {
    return {.status = status_of(error), .error = message_of(error), .error_kind = error.kind()};
}

Report reported(const Job& job, const std::function<void(Report&)>& work) {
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

void with_retries(const Databases& databases, const Cancellation& cancellation, Memory& memory,
                  Observer& observer, const std::function<void(Sessions&)>& attempt) {
    for (int in_a_row = 0;; ++in_a_row, ++memory.retries) {
        const std::uint64_t progress = memory.footprint.progress;
        Sessions sessions(databases, cancellation);
        try {
            return attempt(sessions);
        } catch (...) {
            sessions.stop(current_error());
        }
        extend(memory.sessions, sessions.target_sessions());
        try {
            sessions.check();
        } catch (const Error& first) {
            if (memory.footprint.progress > progress) in_a_row = 0;
            // Ten tries take about a minute.
            const bool passing = first.kind() == ErrorKind::transient && memory.connected &&
                                 !memory.past_return && !memory.has_effects &&
                                 databases.source->lifespan() != Lifespan::one_reading;
            if (!passing || in_a_row == 10 || memory.retries == 100) throw;
            observer.retrying(message_of(first));
        }
        cancellation.sleep(std::chrono::milliseconds(std::min(200 << in_a_row, 10'000)));
    }
}

}  // namespace rowhaul
