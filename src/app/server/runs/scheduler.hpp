#pragma once

#include "app/server/runs/runner.hpp"
#include "app/server/workspace.hpp"

namespace rowhaul::server {

/// Starts the runs that no user asks for: those that are due, and syncs that were following when
/// the last server stopped.
class Scheduler {
public:
    /// `time_zone` is that of schedules that name none.
    Scheduler(Workspace& workspace, Runner& runner, History& history, std::string time_zone);

    const std::string& usual_zone() const { return time_zone_; }
    const std::string& zone_of(const project::Runnable& runnable) const;
    std::optional<Time> next_run(const project::Runnable& runnable);
    void tick();

private:
    struct Due {
        /// With its zone.
        std::string schedule;
        Time at;
    };

    /// With the mutex held.
    Due& due_of(const project::Runnable& runnable);
    bool take_if_due(const project::Runnable& runnable);
    void start(const LoadedProject& loaded, const RunRequest& request);
    void resume_syncs(const LoadedProject& loaded);

    Workspace& workspace_;
    Runner& runner_;
    History& history_;
    const std::string time_zone_;
    /// The syncs of the last server that have not ended for good.
    Strings resuming_;
    int resumptions_ = 0;
    Time next_resumption_;
    std::mutex mutex_;
    std::map<std::string, Due> due_;
};

}  // namespace rowhaul::server
