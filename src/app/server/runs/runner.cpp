#include "app/server/runs/runner.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "app/server/complaint.hpp"
#include "app/server/runs/claims.hpp"

namespace rowhaul::server {
namespace {

project::StepReport never_run(const RunRequest& request, Status status, const std::string& error) {
    return {.kind = request.kind,
            .name = request.options.name,
            .skipped = false,
            .outcome = {.status = status, .error = error}};
}

/// A call needs the processor for a moment, and should not queue for it behind loads. On Linux, a
/// priority is that of one thread, and of those that it starts.
void give_way_to_calls() {
    constexpr int steps = 10;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + steps);
}

}  // namespace

Runner::Runner(History& history, Events& events, RunLimits limits)
    : history_(history), events_(events), limits_(limits) {
    publish();
}

RunId Runner::start(const std::shared_ptr<const Work>& work) {
    const std::string& name = work->request.options.name;
    Claims claims = written_claims(*work);
    if (work->request.options.dry_run) return admit(work, claims);
    std::unique_lock lock(mutex_);
    check_free(*work, claims);
    // Of many requests at once only the first connects, and its fate settles the others'.
    if (const auto first = pending_.find(name); first != pending_.end()) {
        const std::shared_future<RunId> admission = first->second;
        lock.unlock();
        const RunId id = admission.get();
        throw Busy(formatted("{} has just been started, as run {}", name, id), id);
    }
    std::packaged_task<RunId()> admission([&] { return admit(work, std::move(claims)); });
    const std::shared_future<RunId> outcome = pending_[name] = admission.get_future();
    lock.unlock();
    admission();
    lock.lock();
    pending_.erase(name);
    return outcome.get();
}

RunId Runner::admit(const std::shared_ptr<const Work>& work, Claims claims) {
    const RunRequest& request = work->request;
    std::optional<Probe> probe(std::in_place, *work, stopping_.get_token());
    extend(claims, probe->claims());
    const std::scoped_lock admitting(admitting_);
    {
        const std::scoped_lock lock(mutex_);
        if (!probe->claims().empty()) last_probed_[request.options.name] = probe->claims();
        check_free(*work, claims);
    }
    if (const auto held = probe->held_elsewhere())
        throw Busy(formatted("a load outside this server is writing to {}", *held), std::nullopt);
    probe.reset();
    if (request.follows()) history_.set_following(request, true);
    const auto run = enter(request, !request.options.dry_run);
    const std::scoped_lock lock(mutex_);
    for (const Claim& claim : claims) holders_[claim.key] = run->id();
    active_[run->id()] = {work, run, std::move(claims)};
    dispatch();
    publish();
    return run->id();
}

void Runner::check_free(const Work& work, const Claims& claims) const {
    if (stopping_.stop_requested()) deny(503, "the server is stopping");
    for (const Claim& claim : claims) {
        const auto held = holders_.find(claim.key);
        if (held == holders_.end()) continue;
        const RunRequest& other = active_.at(held->second).work->request;
        throw Busy(formatted("{} is in use by run {} ({} {}); wait for it, or cancel it",
                             work.variables.hidden(claim.what), held->second, to_string(other.kind),
                             other.options.name),
                   held->second);
    }
    const std::size_t queued =
        std::ranges::count_if(active_, [](const auto& each) { return !each.second.is_taken; });
    if (queued >= limits_.queued && !has_room(work.request))
        deny(429, "the queue is full, with {} waiting; try again later", queued);
}

/// Plans do not wait for loads. Syncs that follow never end, so they take no place at all.
bool Runner::has_room(const RunRequest& request) const {
    const std::size_t running = std::ranges::count_if(active_, [&](const auto& each) {
        const RunRequest& other = each.second.work->request;
        return each.second.is_taken && !other.follows() &&
               other.options.dry_run == request.options.dry_run;
    });
    return request.follows() || running < limits_.running;
}

std::shared_ptr<LiveRun> Runner::enter(const RunRequest& request, bool is_result) {
    std::shared_ptr<LiveRun> run;
    history_.add(request, is_result, [&](RunId id) {
        run = std::make_shared<LiveRun>(id, request, history_);
        return run->record();
    });
    return run;
}

void Runner::dispatch() {
    for (auto& [id, entry] : active_) {
        if (entry.is_taken || stopping_.stop_requested() || !has_room(entry.work->request))
            continue;
        or_complain("starting a run", [&] {
            std::thread([this, work = entry.work, run = entry.run] {
                perform(*work, run);
            }).detach();
            entry.is_taken = true;
        });
    }
}

void Runner::perform(const Work& work, const std::shared_ptr<LiveRun>& run) {
    give_way_to_calls();
    run->mark_started();
    or_complain("keeping the history", [&] { history_.save(run->record()); });
    end(run, run->perform(work));
}

void Runner::end(const std::shared_ptr<LiveRun>& run, const project::StepReport& report) {
    const Record record = run->finish(report);
    const RunRequest& request = run->request();
    or_complain("keeping the history", [&] {
        // One that could not be taken up after a restart is tried again.
        const bool has_followed = !run->sync_status().value_or(SyncStatus()).position.empty();
        const bool is_owed = stopping_.stop_requested() ||
                             (request.trigger == RunRequest::Trigger::restart && !has_followed);
        const bool is_sync = request.kind == project::Kind::sync && !request.options.dry_run;
        if (is_sync && !(request.follows() && is_owed && !run->is_cancelled_by_user()))
            history_.set_following(request, false);
        history_.save(record);
    });
    const std::scoped_lock lock(mutex_);
    if (const auto entry = active_.extract(run->id())) {
        for (const Claim& claim : entry.mapped().claims) holders_.erase(claim.key);
    }
    ++finished_.ended[record.status];
    finished_.rows += run->rows();
    dispatch();
    publish();
    events_.announce("ended", record.summary);
    ended_.notify_all();
}

void Runner::record_refusal(const RunRequest& request, Status status, const std::string& error) {
    const auto run = enter(request, true);
    const Record record = run->finish(never_run(request, status, error));
    history_.log(run->id(), "error", error);
    history_.save(record);
    events_.announce("ended", record.summary);
    const std::scoped_lock lock(mutex_);
    ++finished_.ended[record.status];
}

bool Runner::cancel(RunId id, const std::string& user) {
    std::unique_lock lock(mutex_);
    const auto found = active_.find(id);
    if (found == active_.end()) return false;
    const auto run = found->second.run;
    const bool was_queued = !std::exchange(found->second.is_taken, true);
    lock.unlock();
    run->cancel(user);
    if (was_queued)
        end(run, never_run(run->request(), Status::cancelled, "cancelled in the queue"));
    lock.lock();
    publish();
    return true;
}

void Runner::stop() {
    stopping_.request_stop();
    const std::scoped_lock admitting(admitting_);
    for (const auto& run : active()) cancel(run->id(), "");
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return active_.empty(); });
}

void Runner::tick(bool saves) {
    for (const auto& run : active()) {
        run->take_sample();
        if (saves) history_.save(run->record());
    }
    const std::scoped_lock lock(mutex_);
    dispatch();
    publish();
}

void Runner::publish() {
    events_.set_active(
        json_array(collect(active_, [](const auto& each) { return each.second.run->summary(); })));
}

std::shared_ptr<LiveRun> Runner::find(RunId id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = active_.find(id);
    return found == active_.end() ? nullptr : found->second.run;
}

std::vector<std::shared_ptr<LiveRun>> Runner::active() const {
    const std::scoped_lock lock(mutex_);
    return collect(active_, [](const auto& each) { return each.second.run; });
}

std::optional<RunId> Runner::holder_of(const std::string& name, const Claims& claims) const {
    const std::scoped_lock lock(mutex_);
    const auto probed = last_probed_.find(name);
    for (const Claims* each : {&claims, probed == last_probed_.end() ? &claims : &probed->second}) {
        for (const Claim& claim : *each) {
            if (const auto held = holders_.find(claim.key); held != holders_.end())
                return held->second;
        }
    }
    return std::nullopt;
}

Runner::Counts Runner::counts() const {
    const std::scoped_lock lock(mutex_);
    Counts counts = finished_;
    for (const auto& [id, entry] : active_) ++(entry.is_taken ? counts.running : counts.queued);
    return counts;
}

}  // namespace rowhaul::server
