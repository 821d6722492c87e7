#pragma once

#include "engine/sessions.hpp"
#include "rowhaul/job.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul {

Status status_of(const Error& error);
/// Opens both addresses; a malformed one is a usage error.
Databases open_databases(const Job& job);

/// The waits between attempts. They grow, and start small again after progress.
class Backoff {
public:
    /// Nothing once it is time to give up.
    std::optional<std::chrono::milliseconds> next(bool progressed);

private:
    int in_a_row_ = 0;
    int total_ = 0;
};

}  // namespace rowhaul
