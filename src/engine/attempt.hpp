#pragma once

#include "engine/work_tables.hpp"

namespace rowhaul {

/// A commit that was sent, but not answered.
struct PendingCommit {
    Report report;
    std::string token;
    /// Tables that exist, or have rows, only if it went through.
    std::optional<TableName> created;
    std::optional<TableName> filled;
    /// Doing it all again gives the same rows.
    bool repeatable = false;
};

/// What one attempt at a run leaves for the next, and for the tidying up.
struct Memory {
    Footprint footprint;
    /// The target's sessions, which may outlive their connections.
    Strings sessions;
    std::vector<TableName> locked;
    std::optional<PendingCommit> pending;
    int retries = 0;
    bool connected = false;
    /// Some of the user's rows are changed for good.
    bool past_return = false;
    /// A transform has done what a second attempt would do again.
    bool has_effects = false;
    /// The load has failed within the database, so its rows go through the client.
    bool must_stream = false;
};

/// One try at the whole run, on its own connections and snapshot.
void attempt(Run& run, Memory& memory);

/// Ends the sessions and waits until they are gone.
void end_sessions(Sessions& sessions, Connection& target, const Strings& earlier);
/// Throws `busy` unless all can be had in time. A server takes a moment to notice that a killed run
/// is gone.
void lock_tables(Sessions& sessions, Connection& target, std::span<const TableName> tables,
                 std::chrono::milliseconds patience = std::chrono::milliseconds(700));

}  // namespace rowhaul
