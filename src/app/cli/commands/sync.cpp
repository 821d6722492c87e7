#include "rowhaul/sync.hpp"
#include "app/cli/job_arguments.hpp"
#include "commands/sync/sync.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto sync_examples = R"(Examples:
  rowhaul sync $SHOP $WAREHOUSE                       runs until it is stopped
  rowhaul sync $SHOP $WAREHOUSE -t 'order*' --until-caught-up
  rowhaul sync $SHOP $WAREHOUSE --finish              once nothing writes to the source

The source is PostgreSQL, MySQL or MariaDB. PostgreSQL keeps its log for a sync until
--finish or --drop. Exit codes are as for copy.)";

class SyncCommand : public Command {
public:
    Usage usage() override {
        options::Options all = goal_.options();
        extend(all, arguments_.options());
        return {.name = "sync",
                .help = "Copy tables, then keep them current from the source's log",
                .examples = sync_examples,
                .arguments = {arguments_.source(), arguments_.target()},
                .options = all};
    }

    int run(const Call& call) override {
        const SyncGoal goal = goal_.chosen();
        const JobSpec job = arguments_.job();
        return with_progress(
            call, [&](Observer& observer) { return sync(job, goal, observer, call.cancel); });
    }

private:
    JobArguments arguments_{options::for_sync};
    GoalArguments goal_;
};

}  // namespace

std::unique_ptr<Command> sync_command() {
    return std::make_unique<SyncCommand>();
}

}  // namespace rowhaul::cli
