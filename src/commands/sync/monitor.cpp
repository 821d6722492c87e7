#include "commands/sync/monitor.hpp"

#include "base/background.hpp"
#include "base/format.hpp"

namespace rowhaul {
namespace {

/// A sync that follows gives its status every second.
constexpr std::chrono::seconds longest_silence(5);

}  // namespace

SyncMonitor::SyncMonitor(Observer& observer, SyncGoal goal, Report& report)
    : observer_(observer),
      goal_(goal),
      report_(report),
      ticker_([this](const std::stop_token& stop) {
          while (sleep_unless_stopped(stop, std::chrono::seconds(1))) tick();
      }) {}

SyncMonitor::~SyncMonitor() {
    ticker_ = {};
    if (std::uncaught_exceptions() > 0 && report_.sync && status_ && status_->not_following)
        report_.sync = current();
}

void SyncMonitor::planned(const Report& plan) {
    const std::scoped_lock lock(mutex_);
    observer_.planned(plan);
    if (status_) interrupt("it is copying tables", true);
}

void SyncMonitor::retrying(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    observer_.retrying(reason);
    interrupt(reason, false);
}

void SyncMonitor::following(const SyncStatus& status) {
    const std::scoped_lock lock(mutex_);
    status_ = status;
    heard_ = Clock::now();
    observer_.following(status);
}

void SyncMonitor::tick() {
    const std::scoped_lock lock(mutex_);
    if (!status_) return;
    if (status_->not_following) return observer_.following(current());
    // A cut-over is silent while it builds keys.
    if (goal_ != SyncGoal::finish && Clock::now() - heard_ > longest_silence)
        interrupt("it is waiting for its source or target to answer", false);
}

void SyncMonitor::interrupt(std::string reason, bool copying) {
    if (!status_) {
        status_.emplace();
        heard_ = Clock::now();
    }
    const auto since = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() -
                                                                (Clock::now() - heard_));
    auto& state = status_->not_following;
    state = {state ? state->since : formatted("{:%FT%T}Z", since), std::move(reason), copying};
    observer_.following(current());
}

SyncStatus SyncMonitor::current() const {
    SyncStatus status = status_.value();
    status.lag_seconds += std::chrono::duration<double>(Clock::now() - heard_).count();
    return status;
}

}  // namespace rowhaul
