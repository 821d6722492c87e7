#include "engine/outcome.hpp"

#include "connectors/registry.hpp"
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

Databases open_databases(const Job& job) {
    return {in_context("source", [&] { return open_database(job.source); }),
            in_context("target", [&] { return open_database(job.target); })};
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
            const bool passing =
                first.kind() == ErrorKind::transient && memory.connected && !memory.past_return;
            if (!passing || in_a_row == 10 || memory.retries == 100) throw;
            observer.retrying(message_of(first));
        }
        cancellation.sleep(std::chrono::milliseconds(std::min(200 << in_a_row, 10'000)));
    }
}

}  // namespace rowhaul
