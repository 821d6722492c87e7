#pragma once

#include <future>

#include "app/server/events.hpp"
#include "app/server/http.hpp"
#include "app/server/runs/live_run.hpp"

namespace rowhaul::server {

/// What a run needs is in use.
class Busy : public HttpError {
public:
    Busy(const std::string& message, std::optional<RunId> run)
        : HttpError(409, message), holder(run) {}

    /// Nothing if it is another process.
    std::optional<RunId> holder;
};

struct RunLimits {
    std::uint64_t running = 4;
    std::uint64_t queued = 100;
};

/// Admits runs, queues them, and runs each on a thread of its own.
class Runner {
public:
    Runner(History& history, Events& events, RunLimits limits);
    Runner(const Runner&) = delete;
    ~Runner() { stop(); }

    /// Throws `Busy`, or another `HttpError`.
    RunId start(const std::shared_ptr<const Work>& work);
    /// Enters a run that could not start into the history.
    void record_refusal(const RunRequest& request, Status status, const std::string& error);
    /// Returns false if it is neither queued nor running.
    bool cancel(RunId id, const std::string& user);
    /// Cancels all runs, and waits for them.
    void stop();
    /// Samples the runs and publishes them. With `saves`, a crash will lose little of them.
    void tick(bool saves);

    std::shared_ptr<LiveRun> find(RunId id) const;
    std::vector<std::shared_ptr<LiveRun>> active() const;
    /// The run that has one of these claims, or one that `name` had when it last ran.
    std::optional<RunId> holder_of(const std::string& name, const Claims& claims) const;

    struct Counts {
        std::size_t queued = 0;
        std::size_t running = 0;
        std::uint64_t rows = 0;
        /// Since the server started, by status.
        std::map<std::string, std::uint64_t> ended;
    };
    Counts counts() const;

private:
    struct Entry {
        std::shared_ptr<const Work> work;
        std::shared_ptr<LiveRun> run;
        Claims claims;
        /// A thread has taken it on, and will end it.
        bool is_taken = false;
    };

    RunId admit(const std::shared_ptr<const Work>& work, Claims claims);
    std::shared_ptr<LiveRun> enter(const RunRequest& request, bool is_result);
    void perform(const Work& work, const std::shared_ptr<LiveRun>& run);
    void end(const std::shared_ptr<LiveRun>& run, const project::StepReport& report);
    // These are called with the mutex held.
    void check_free(const Work& work, const Claims& claims) const;
    bool has_room(const RunRequest& request) const;
    void dispatch();
    void publish();

    History& history_;
    Events& events_;
    const RunLimits limits_;
    std::stop_source stopping_;
    /// Held from the last look at a run's claims until it has them.
    std::mutex admitting_;

    mutable std::mutex mutex_;
    std::condition_variable ended_;
    std::map<RunId, Entry> active_;
    std::map<std::string, RunId> holders_;
    /// The requests that are being looked into, by name.
    std::map<std::string, std::shared_future<RunId>> pending_;
    std::map<std::string, Claims> last_probed_;
    Counts finished_;
};

}  // namespace rowhaul::server
