#pragma once

#include "connector/connection.hpp"
#include "plan/plan.hpp"
#include "rowhaul/copy.hpp"

namespace rowhaul {

struct Run;
class Survey;
class WorkTables;

/// What a sync, or a step of a sharded copy, changes about a copy. They are called in this order.
class CopyHooks {
public:
    virtual ~CopyHooks() = default;
    /// Those of a plain copy, which change nothing.
    static CopyHooks& none();
    bool are_none() const { return this == &none(); }

    /// Of the job's tables, the copy takes only these.
    virtual bool copies(const TableName& /*source*/) const { return true; }
    virtual void named(Facts& /*facts*/) {}
    virtual void before_locks(Run& /*run*/, const Survey& /*survey*/) {}
    virtual Snapshot begin_snapshot(Database& source,
                                    std::span<std::shared_ptr<Connection>> readers,
                                    const SnapshotRequest& request) {
        return source.begin_snapshot(readers, request);
    }
    virtual void described(Facts& /*facts*/) {}
    virtual void planned(Plan& /*plan*/) {}
    /// Returns false to end the run here, and leave its work tables.
    virtual bool fill(Run& run, const Survey& survey, WorkTables& work);
    /// Within the transaction that publishes the tables, or that is followed by that.
    virtual void record(const Run& /*run*/, Connection& /*target*/) {}
};

/// As `copy`, for a target that is a database. Throws if it fails.
void run_copy(const Job& job, Observer& observer, const std::stop_token& cancel, Report& report,
              CopyHooks& hooks);

}  // namespace rowhaul
