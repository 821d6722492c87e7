#pragma once

#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"

namespace rowhaul {

class ScriptConnections;
class TransformedTable;

/// Refuses a transform that cannot be read or parsed.
void check_transforms(const JobSpec& job);
/// One of the job's transforms may write to a database.
bool may_execute(const JobSpec& job);

/// Runs an attempt's transforms. Each goes over all its rows before any is written, so that the
/// plan can rest on the columns and values that it returns.
class Transforms {
public:
    /// Call it once the sources are described. Until `run`, the plan's input is that of no rows.
    explicit Transforms(Run& run);
    ~Transforms();

    bool any() const { return !tables_.empty(); }
    /// The run must have a plan, and needs a new one after this.
    void run();
    /// Gives the run's tables the cursors and counts of their input.
    void hand_over();

private:
    struct Outcome {
        RowCounts rows;
        std::optional<Cursor> cursor;
    };

    void transform(TableRun& table, const TransformedTable& transformed,
                   ScriptConnections& connections);
    void feed(TableRun& table, const std::function<void(const Batch&)>& take);
    void keep_foreign_keys_loadable();

    Run& run_;
    PlanInput& input_;
    std::map<std::size_t, std::shared_ptr<const TransformedTable>> tables_;
    std::map<std::size_t, Outcome> outcomes_;
};

}  // namespace rowhaul
