#include "engine/outcome.hpp"

#include "connectors/registry.hpp"
#include "core/fail.hpp"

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

std::optional<std::chrono::milliseconds> Backoff::next(bool progressed) {
    if (progressed) in_a_row_ = 0;
    // About a minute without progress.
    if (in_a_row_ == 10 || ++total_ > 100) return std::nullopt;
    return std::chrono::milliseconds(std::min(200 << in_a_row_++, 10'000));
}

}  // namespace rowhaul
