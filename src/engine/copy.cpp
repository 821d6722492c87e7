#include "rowhaul/copy.hpp"

#include <ranges>

#include "connectors/outlets.hpp"
#include "core/fail.hpp"
#include "engine/attempt.hpp"
#include "engine/delivery.hpp"
#include "engine/outcome.hpp"
#include "engine/transforms.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class Copy {
public:
    Copy(const Job& job, Observer& observer, const std::stop_token& cancel, Report& report,
         CopyHooks& hooks)
        : databases_(open_databases(job)),
          job_(checked_job(job, databases_.source->syntax(), databases_.target->syntax())),
          observer_(observer),
          cancellation_(cancel, job.timeout),
          report_(report),
          rejects_(job, !hooks.are_none()),
          hooks_(hooks) {
        check_rejects_apart(job, databases_.source->name());
        check_rejects_apart(job, databases_.target->name());
    }

    void go() {
        try {
            with_retries(databases_, cancellation_, memory_, observer_, [&](Sessions& sessions) {
                Run run{job_, Budget(job_), observer_, sessions, rejects_, report_, hooks_};
                attempt(run, memory_);
            });
            report_.retries = memory_.retries;
        } catch (const Error& error) {
            report_.retries = memory_.retries;
            report_.awaits_publication = memory_.footprint.awaits_publication;
            throw Error(error.kind(), error.what() + tidy_up(error));
        }
        note_rejects(rejects_, report_);
    }

private:
    /// Removes the run's own tables unless they are worth resuming. Returns what the user must
    /// know.
    std::string tidy_up(const Error& error) {
        const Footprint& footprint = memory_.footprint;
        if (memory_.pending)
            return "; whether the commit went through is unknown, so look at the target before you "
                   "run this again";
        if (footprint.awaits_publication)
            return "; the existing tables are loaded, and the same command publishes the new ones";
        const bool interrupted = error.kind() == ErrorKind::transient ||
                                 error.kind() == ErrorKind::cancelled ||
                                 error.kind() == ErrorKind::timeout;
        const bool keeps = footprint.has_parts &&
                           databases_.source->lifespan() == Lifespan::lasting &&
                           (interrupted || Clock::now() - started_ > 1min);
        std::string remark = keeps ? "; the same command resumes it, or `rowhaul leftovers TARGET "
                                     "--remove` drops its work tables"
                                   : "";
        if (memory_.past_return) remark += "; the rows that were committed before stay";
        if (memory_.locked.empty()) return remark;
        try {
            const Cancellation limit({}, interrupted ? 1s : 5min);
            Sessions sessions(databases_, limit);
            const auto target = sessions.open(Side::target);
            end_sessions(sessions, *target, memory_.sessions);
            if (keeps || (footprint.tables.empty() && footprint.undo.empty())) return remark;
            lock_tables(sessions, *target, memory_.locked);
            drop_helpers(*target, footprint.tables);
            for (const std::string& sql : footprint.undo | std::views::reverse)
                target->execute(sql);
        } catch (const Error&) {
            if (!keeps && footprint.has_parts)
                remark += "; `rowhaul leftovers TARGET --remove` drops its work tables";
        }
        return remark;
    }

    Databases databases_;
    Job job_;
    Observer& observer_;
    Cancellation cancellation_;
    Report& report_;
    Rejects rejects_;
    CopyHooks& hooks_;
    Memory memory_;
    Clock::time_point started_ = Clock::now();
};

}  // namespace

void run_copy(const Job& job, Observer& observer, const std::stop_token& cancel, Report& report,
              CopyHooks& hooks) {
    Copy(job, observer, cancel, report, hooks).go();
}

Report copy(const Job& job, Observer& observer, const std::stop_token& cancel) {
    return reported(job, [&](Report& report) {
        check_outlet_options(job);
        check_transforms(job);
        is_outlet(job.target, job.format)
            ? deliver(job, observer, cancel, report)
            : run_copy(job, observer, cancel, report, CopyHooks::none());
    });
}

}  // namespace rowhaul
