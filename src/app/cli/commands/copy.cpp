#include <unistd.h>

#include "app/cli/job_arguments.hpp"
#include "app/project/addresses.hpp"
#include "commands/copy/copy.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto examples = R"(Examples:
  rowhaul copy mysql://app@db1/shop postgres://etl@db2/shop
  rowhaul copy $SHOP shop.db -t 'order*' --exclude order_log --dry-run
  rowhaul copy $SHOP $WAREHOUSE -t orders --mode upsert --cursor updated_at
  rowhaul copy $SHOP eu.parquet --param r=EU \
      --query 'SELECT * FROM orders WHERE region = :r'
  rowhaul copy $SHOP dump/ --format csv.gz
  rowhaul copy $SHOP https://api.example/load -t products --header "X-Key: $KEY"

Exit codes: 0 done, 1 failed, 2 bad arguments, 3 rows rejected or different,
4 table busy, 5 cancelled or timed out.)";

class CopyCommand : public Command {
public:
    Usage usage() override {
        return {.name = "copy",
                .help = "Load tables or a query into a database, files or an API",
                .examples = examples,
                .arguments = {arguments_.source(), arguments_.target()},
                .options = arguments_.options()};
    }

    int run(const Call& call) override {
        JobSpec job = arguments_.job();
        job.handed_source = call.handed_source;
        return with_progress(call, [&](Observer& observer) {
            Report report = copy(job, observer, call.cancel);
            // The report must not end up among the rows.
            if (project::is_standard_output(job.target) && !job.dry_run && !call.take_report)
                dup2(STDERR_FILENO, STDOUT_FILENO);
            return report;
        });
    }

private:
    JobArguments arguments_{options::for_copy};
};

}  // namespace

std::unique_ptr<Command> copy_command() {
    return std::make_unique<CopyCommand>();
}

}  // namespace rowhaul::cli
