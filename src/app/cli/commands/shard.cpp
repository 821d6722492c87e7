#include <fstream>

#include "app/cli/job_arguments.hpp"
#include "app/project/file/text_file.hpp"
#include "base/fail.hpp"
#include "commands/shard/shard.hpp"
#include "rowhaul/shard.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto shard_examples = R"(Examples:
  rowhaul shard plan $SHOP $WAREHOUSE plan.json --shards 8 --hold    stays until all are in
  rowhaul shard run plan.json --shard 0                              and 1 to 7, on any machines
  rowhaul shard finish plan.json

The plan has no passwords. `run` and `finish` take them from PGPASSWORD, MYSQL_PWD or the
clients' files, or take whole addresses from ROWHAUL_SOURCE and ROWHAUL_TARGET.)";

class ShardPlanCommand : public Command {
public:
    Usage usage() override {
        options::Options all{
            options::count("shards", "How many. Default: 8", 1, max_shards, request_.shards),
            options::flag("hold", "Keep PostgreSQL's snapshot, and stay until all shards are in",
                          request_.hold),
            options::flag("at_rest", "Nothing writes to the source until `shard finish` has run",
                          request_.at_rest)};
        for (options::Option& option : all) option.group = "Shards";
        extend(all, arguments_.options());
        return {.name = "shard plan",
                .help = "Split a copy into shards, for many machines",
                .examples = shard_examples,
                .arguments = {arguments_.source(),
                              arguments_.target(),
                              {"PLAN", "The plan file to write", &file_}},
                .options = all};
    }

    int run(const Call& call) override {
        const JobSpec job = arguments_.job();
        check_file();
        // A script that waits for the file must not find that of an earlier plan.
        std::filesystem::remove(file_);
        Progress progress(call.watcher);
        const auto ready = [&](const std::string& plan) {
            write(plan);
            progress.say(formatted("{} has the shards 0 to {}{}", file_, request_.shards - 1,
                                   request_.hold ? "; holding the snapshot until all are in" : ""));
        };
        const Report report = plan_shards(job, request_, ready, progress, call.cancel);
        progress.stop();
        // A summary of no rows would read like a finished copy.
        if (report.status == Status::ok && !call.as_json && !call.take_report) return 0;
        return finish(report, call, progress.notes_shown());
    }

private:
    void check_file() const {
        if (!std::filesystem::exists(file_)) return;
        const auto is_plan = [](const std::string& text) {
            return text.empty() || text.contains(R"("rowhaul_shards")");
        };
        if (!std::filesystem::is_regular_file(file_) ||
            !is_plan(project::read_text_file(file_, max_shard_plan_bytes)))
            fail(ErrorKind::usage, "{} exists and is no plan file; choose another name", file_);
    }

    /// The file is whole once it is there.
    void write(const std::string& plan) const {
        const std::string part = file_ + ".part";
        if (!(std::ofstream(part) << plan << std::flush))
            fail("cannot write {}: {}", file_, std::generic_category().message(errno));
        std::filesystem::rename(part, file_);
    }

    JobArguments arguments_{options::for_shards};
    ShardRequest request_;
    std::string file_;
};

/// What `shard run` and `shard finish` both take.
class PlanArguments {
public:
    PlanArguments() {
        if (const char* address = std::getenv("ROWHAUL_SOURCE")) local.source = address;
        if (const char* address = std::getenv("ROWHAUL_TARGET")) local.target = address;
    }

    Usage usage(std::string name, std::string help, options::Options all) {
        all.push_back(options::text(
            "source", "ADDRESS", "In place of the plan's. Default: $ROWHAUL_SOURCE", local.source));
        all.push_back(options::text(
            "target", "ADDRESS", "In place of the plan's. Default: $ROWHAUL_TARGET", local.target));
        for (options::Option& option : options::job_options(local, options::for_shards)) {
            if (one_of(option.key, {"jobs", "memory", "timeout"})) all.push_back(std::move(option));
        }
        return {.name = std::move(name),
                .help = std::move(help),
                .examples = shard_examples,
                .arguments = {{"PLAN", "The file that `shard plan` wrote", &file_}},
                .options = std::move(all)};
    }

    std::string plan() const { return project::read_text_file(file_, max_shard_plan_bytes); }

    JobSpec local;

private:
    std::string file_;
};

class ShardRunCommand : public Command {
public:
    Usage usage() override {
        return arguments_.usage(
            "shard run", "Load one shard; safe to repeat, also at the same time",
            {options::count("shard", "Its number, from 0", 0, max_shards - 1, shard_)});
    }

    int run(const Call& call) override {
        if (shard_ == none) fail(ErrorKind::usage, "say which shard to load with --shard N");
        const std::string plan = arguments_.plan();
        return with_progress(call, [&](Observer& observer) {
            return run_shard(plan, shard_, arguments_.local, observer, call.cancel);
        });
    }

private:
    static constexpr auto none = std::numeric_limits<std::uint64_t>::max();

    PlanArguments arguments_;
    std::uint64_t shard_ = none;
};

class ShardFinishCommand : public Command {
public:
    Usage usage() override {
        return arguments_.usage("shard finish",
                                "Check that all shards are in, build indexes and publish", {});
    }

    int run(const Call& call) override {
        const std::string plan = arguments_.plan();
        return with_progress(call, [&](Observer& observer) {
            return finish_shards(plan, arguments_.local, observer, call.cancel);
        });
    }

private:
    PlanArguments arguments_;
};

}  // namespace

std::unique_ptr<Command> shard_plan_command() {
    return std::make_unique<ShardPlanCommand>();
}

std::unique_ptr<Command> shard_run_command() {
    return std::make_unique<ShardRunCommand>();
}

std::unique_ptr<Command> shard_finish_command() {
    return std::make_unique<ShardFinishCommand>();
}

}  // namespace rowhaul::cli
