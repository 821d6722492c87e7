#include "engine/job_check.hpp"

#include "connectors/outlets.hpp"
#include "connectors/registry.hpp"
#include "core/fail.hpp"
#include "engine/outcome.hpp"
#include "engine/transforms.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {

std::shared_ptr<Database> open_target(const Job& job) {
    return in_context("target",
                      [&] { return open_database(job.target, {.dialect = job.dialect}); });
}

void check_job(const Job& job) {
    check_outlet_options(job);
    check_transforms(job);
    Job named = job;
    SqlSyntax target;
    if (is_outlet(job.target, job.format)) {
        open_outlet(job);
        if (!job.query.empty()) named.into = query_table(job);
    } else {
        const auto database = open_target(job);
        target = database->syntax();
        check_rejects_apart(job, database->name());
    }
    const auto source = open_source(job_of_source(job));
    check_rejects_apart(job, source->name());
    checked_job(named, source->syntax(), target);
}

}  // namespace rowhaul
