#pragma once

#include "api/job.hpp"
#include "api/source.hpp"
#include "api/state.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul {

/// One attempt: its plan, its tables and the source's snapshot. See pipeline/run.hpp.
struct Run;

/// Writes the tables of one run, in whichever way suits the target.
class Load {
public:
    /// Removes what is neither committed nor worth resuming.
    virtual ~Load() = default;

    /// Takes in all rows, as a rule by `pump_rows`.
    virtual void write() = 0;
    /// Shows them, and stores `state` with them. Once they are in, nothing more may throw.
    virtual void commit(const StateChanges& state) = 0;
    /// After either has thrown: tells the report, and the next attempt, which rows stay.
    virtual void abort() {}
};

/// One connection to where rows go. Its optional parts are in target_parts.hpp.
class Target : public Session {
public:
    virtual const TargetRules& types() const = 0;
    virtual Guarantees guarantees() const = 0;
    /// As `Source::place_of`.
    virtual std::string place_of(const TableName& table) = 0;
    /// A type as a user spells it.
    virtual Type resolve_type(const std::string& native) = 0;
    /// Takes the name for this connection's life, unless another load has it.
    virtual bool try_lock(const TableName& table) = 0;
    virtual StateStore& state() = 0;

    /// Refuses tables that it cannot take. Unless the run is dry, locks them or throws `busy`.
    virtual void claim(Run& run) = 0;
    /// Completes an earlier commit whose outcome was open. If that did the run's work, it fills the
    /// report and returns true.
    virtual bool recover(Run& /*run*/) { return false; }
    /// Adds to the table's entry in the report what only the target knows.
    virtual void explain(const TablePlan& table, TableReport& entry) = 0;
    virtual std::unique_ptr<Load> begin(Run& run) = 0;
};

/// A target's address, for all attempts of a run. Making one connects to nothing.
class TargetEndpoint {
public:
    virtual ~TargetEndpoint() = default;

    /// The address without user, password or settings.
    virtual std::string name() const = 0;
    /// Nothing unless it runs SQL.
    virtual std::optional<SqlSyntax> syntax() const { return std::nullopt; }
    /// The job with this target's own defaults.
    virtual JobSpec complete(JobSpec job) const { return job; }
    virtual std::shared_ptr<Target> open_target() = 0;
    /// The same place as a source. Null if what is written there cannot be read.
    virtual std::shared_ptr<SourceEndpoint> read_back() { return nullptr; }
};

}  // namespace rowhaul
