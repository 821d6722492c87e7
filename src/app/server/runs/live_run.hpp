#pragma once

#include <nlohmann/json_fwd.hpp>

#include "app/server/runs/history.hpp"
#include "app/server/runs/reject_tail.hpp"
#include "app/server/runs/samples.hpp"
#include "app/server/runs/work.hpp"

namespace rowhaul::server {

/// A run from when it is queued until it is in the history. Any thread may use it.
class LiveRun : public project::RunObserver {
public:
    LiveRun(RunId id, RunRequest request, History& history);

    RunId id() const { return id_; }
    const RunRequest& request() const { return request_; }

    /// Runs the work to its end.
    project::StepReport perform(const Work& work);
    void mark_started();
    /// `user` is empty if it is the server that stops.
    void cancel(const std::string& user);
    bool is_cancelled_by_user() const;
    /// Of a sync that has followed the log, or has been kept from it.
    std::optional<SyncStatus> sync_status() const;
    std::uint64_t rows() const;

    void take_sample();
    std::string summary() const;
    Record record() const;
    /// The last record. The others go on saying that it runs.
    Record finish(project::StepReport report);

    void prepared(const project::StepReport& run) override;
    std::unique_ptr<Observer> started(const project::StepReport& step) override;
    void ended(const project::StepReport& step) override;

private:
    class Listener;

    struct LiveStep {
        Time started;
        /// Its counts of read rows are those so far.
        Report progress;
        std::vector<Stage> stages;
        /// Since when only the target has been working.
        std::optional<Time> target_alone;
        std::optional<RejectTail> rejects;
        std::optional<project::StepReport> report;
    };

    /// Totals over the steps.
    struct Totals {
        std::uint64_t rows = 0;
        std::uint64_t rejected = 0;
        std::optional<std::uint64_t> estimated = 0;
    };

    void keep_rejects(LiveStep& step);
    // These are called with the mutex held.
    void end_target_alone(LiveStep& step);
    Totals totals() const;
    /// Of a script, only the syncs that have not ended count.
    std::optional<SyncStatus> worst_sync() const;
    Sample sample_now() const;
    nlohmann::ordered_json summary_json(const project::StepReport* end) const;
    nlohmann::ordered_json step_json(const project::StepReport& outline) const;
    nlohmann::ordered_json limit_json() const;
    Record record_of(const project::StepReport* end) const;

    const RunId id_;
    const RunRequest request_;
    History& history_;
    const Time queued_ = now();
    std::stop_source stop_;
    const Work* work_ = nullptr;

    mutable std::mutex mutex_;
    std::optional<Time> started_;
    std::string cancelled_by_;
    project::StepReport outline_;
    /// Those that have started, by number.
    std::map<std::size_t, LiveStep> steps_;
    double waited_for_source_ = 0;
    double waited_for_target_ = 0;
    bool has_waited_ = false;
    Samples samples_;
};

}  // namespace rowhaul::server
