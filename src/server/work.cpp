#include "server/work.hpp"

#include <atomic>

#include "connectors/outlets.hpp"
#include "core/fail.hpp"
#include "engine/rejects.hpp"
#include "plan/job_rules.hpp"
#include "project/addresses.hpp"

namespace rowhaul::server {
namespace {

template <class AnyTask, class Visit>
void walk(AnyTask& task, const Visit& visit) {
    visit(task);
    for (auto& inner : task.tasks) walk(inner, visit);
}

/// The usual name tells processes apart, and this the runs of one.
std::string own_rejects_file() {
    static std::atomic<std::uint64_t> count = 0;
    return replace_all(usual_rejects_file(), ".jsonl", formatted("-{}.jsonl", ++count));
}

}  // namespace

Work::Work(std::shared_ptr<const project::Project> from, Order given)
    : project(std::move(from)), order(std::move(given)) {
    order.request.usual_rejects = own_rejects_file();
    task = project::prepare_or_refuse(*project, order.request, variables);
    order.kind = task.kind;
    walk(task, [&](project::Task& each) {
        if (!each.moves_rows()) return;
        Job& job = each.job;
        if (project::is_standard_output(job.target) || one_of(job.source, {"-", "/dev/stdin"})) {
            fail(ErrorKind::usage,
                 "load {} uses standard input or output, so only `rowhaul run` can run it",
                 each.name);
        }
        if (order.add_columns && !is_outlet(job.target, job.format))
            for_each_job(job, [](Job& own) { own.add_columns = true; });
    });
}

void Work::for_each_task(const std::function<void(const project::Task&)>& visit) const {
    walk(task, visit);
}

}  // namespace rowhaul::server
