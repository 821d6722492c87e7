#include "commands/copy/copy.hpp"

#include "commands/copy/following.hpp"
#include "commands/copy/new_files.hpp"
#include "connectors/registry.hpp"
#include "pipeline/left_behind.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/prepare.hpp"
#include "pipeline/run_loop.hpp"
#include "pipeline/transforms/transforms.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

Endpoints open_for_copy(const JobSpec& job) {
    check_connector_options(job);
    check_transforms(job);
    for_each_job(job, check_deletes);
    return open_endpoints(job);
}

void attempt_copy(bool carries_behaviour, Run& run) {
    choose_tables(run, {.takes_shortcuts = true, .carries_behaviour = carries_behaviour});
    if (!claim_targets(run)) return;
    NewFiles files(run);
    if (files.leaves_nothing()) return files.report();
    describe_sources(run);
    SchemaFollower schemas(run);
    if (carries_behaviour) carry_objects(run, run.inspector->input());
    plan_load(run, {.may_sample = true});
    if (carries_behaviour || !run.job.left_behind.empty()) list_objects(run, run.plan);
    files.report();
    if (run.job.dry_run) foresee_prerequisites(run);
    if (run.job.dry_run) return schemas.report();
    load_tables(run, *run.target().begin(run), std::bind_front(&NewFiles::remember, &files));
    schemas.finish();
}

}  // namespace

Report copy(const JobSpec& job, Observer& observer, const std::stop_token& cancel,
            bool carries_behaviour) {
    return reported(job, [&](Report& report) {
        RunLoop loop(open_for_copy(job), job, observer, cancel, report);
        loop.run(std::bind_front(attempt_copy, carries_behaviour));
        loop.note_rejects();
        write_left_behind(loop);
    });
}

void check_job(const JobSpec& job) {
    checked_job(job, open_for_copy(job));
}

}  // namespace rowhaul
