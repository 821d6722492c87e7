#pragma once

#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// What a run has made in the target that is not yet the user's.
struct CreatedObjects {
    /// Dropped in this order.
    std::vector<TableName> tables;
    /// Statements that remove types, schemas and added columns, to be run last to first.
    Strings undo;
    /// The tables hold rows that the same command can reuse.
    std::atomic<bool> has_parts = false;
    /// The existing tables are committed, so the new ones must stay until they are published.
    bool awaits_publication = false;
};

class SqlHistory : public TargetHistory {
public:
    explicit SqlHistory(Endpoints ends) : ends_(std::move(ends)) {}

    std::string clean_up(const Error& error, const RetryState& retry, Report& report) override;

    CreatedObjects created_objects;
    std::vector<TableName> locked;

private:
    Endpoints ends_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

inline SqlHistory& history_of(Run& run) {
    return run.retry.history_as<SqlHistory>(run.sessions.ends());
}

/// Within the final transaction: what the next attempt needs if its answer is lost.
PendingCommit pending_commit(const Run& run, Connection& target);
/// Whether such a commit went through. If so, the report is that attempt's.
bool has_committed(Run& run, Connection& target);

}  // namespace rowhaul
