#include <unistd.h>

#include "app/cli/job_arguments.hpp"
#include "app/cli/run_progress.hpp"
#include "app/project/check.hpp"
#include "app/project/file/keys.hpp"
#include "app/project/file/schema.hpp"
#include "app/project/file/starter.hpp"
#include "base/fail.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto run_examples = R"(Examples:
  rowhaul run orders
  rowhaul run nightly --set region=EU --dry-run
  rowhaul run live -f etl/rowhaul.yaml --until-caught-up

Exit codes are those of copy. A script's is that of its first failed step.)";

options::Option set_option(std::map<std::string, std::string>& settings) {
    return options::pairs("set", "NAME=VALUE", "Overrides a setting; repeatable", settings);
}

class RunCommand : public Command {
public:
    Usage usage() override {
        const options::Options of_jobs = options::job_options(typed_);
        Usage usage{.name = "run",
                    .help = "Run a load, sync or script of a project",
                    .examples = run_examples,
                    .arguments = {{"NAME", "As in rowhaul.yaml", &request_.name, false}},
                    .options = {file_option(file_), set_option(request_.settings),
                                *project::find_option(of_jobs, "dry_run"),
                                *project::find_option(of_jobs, "timeout"),
                                *project::find_option(of_jobs, "recopy")}};
        for (options::Option& option : usage.options) option.group.clear();
        extend(usage.options, goal_.options());
        return usage;
    }

    int run(const Call& call) override {
        const project::Project project = project::read_project(file_);
        if (request_.name.empty()) {
            fail(ErrorKind::usage, "name what to run: {}",
                 join(project.runnables, ", ", &project::Runnable::name));
        }
        request_.dry_run = typed_.dry_run;
        request_.timeout = typed_.timeout;
        request_.recopy = typed_.extra.list("recopy");
        request_.goal = goal_.chosen();
        RunProgress progress(call.watcher);
        const project::StepReport report = project::run(project, request_, progress, call.cancel);
        progress.display().stop();
        if (call.take_report) {
            call.take_report(to_json(report));
            return exit_code(report.outcome.status);
        }
        // The report must not end up among the rows.
        if (report.fills_standard_output) dup2(STDERR_FILENO, STDOUT_FILENO);
        const project::Runnable* named = project.runnable(request_.name);
        print(report, call.as_json || (named != nullptr && named->prints_json),
              progress.display().notes_shown());
        return exit_code(report.outcome.status);
    }

private:
    static void print(const project::StepReport& report, bool as_json, const Strings& notes_shown) {
        if (as_json) {
            std::puts(to_json(report).c_str());
        } else if (!report.steps.empty()) {
            print_steps(report, notes_shown);
        } else if (report.outcome.error.empty()) {
            print_summary(report.outcome, notes_shown);
        }
        std::fflush(stdout);
        if (!report.outcome.error.empty()) print_error(report.outcome.error);
    }

    std::string file_;
    project::RunOptions request_;
    JobSpec typed_;
    GoalArguments goal_;
};

class CheckCommand : public Command {
public:
    Usage usage() override {
        return {.name = "check",
                .help = "Check a project file and try its connections",
                .options = {file_option(file_), set_option(request_.settings),
                            options::flag("offline", "Connect to nothing, and need no variables",
                                          request_.offline)}};
    }

    int run(const Call& call) override {
        const auto report = project::check(project::read_project(file_), request_, call.cancel);
        std::vector<Strings> rows{{"kind", "name", "status", ""}};
        for (const project::Finding& finding : report.findings)
            rows.push_back(
                {finding.kind, finding.name, std::string(finding.status_word()), finding.remark});
        call.as_json ? void(std::puts(to_json(report).c_str())) : print_table(stdout, rows);
        std::fflush(stdout);
        if (!report.error.empty()) print_error(report.error);
        return exit_code(report.status);
    }

private:
    std::string file_;
    project::CheckRequest request_;
};

class InitCommand : public Command {
public:
    Usage usage() override {
        return {.name = "init",
                .help = "Start a project",
                .arguments = {{"FOLDER", "Default: the current one", &folder_, false}}};
    }

    int run(const Call& call) override {
        const Strings files = project::start_project(folder_);
        if (call.as_json) {
            print_line(stdout, dump({{"status", "ok"}, {"files", files}}));
            return 0;
        }
        print_line(stdout, "Made " + join(files, ", ") + ".");
        print_line(stdout, formatted("Try `rowhaul run demo`{}.",
                                     folder_.empty() ? "" : " in that folder"));
        return 0;
    }

private:
    std::string folder_;
};

class SchemaCommand : public Command {
public:
    Usage usage() override {
        return {.name = "schema", .help = "Print the JSON Schema of a project file, for editors"};
    }

    int run(const Call& /*call*/) override {
        std::fputs(project::json_schema().c_str(), stdout);
        return 0;
    }
};

}  // namespace

std::unique_ptr<Command> run_command() {
    return std::make_unique<RunCommand>();
}

std::unique_ptr<Command> check_command() {
    return std::make_unique<CheckCommand>();
}

std::unique_ptr<Command> init_command() {
    return std::make_unique<InitCommand>();
}

std::unique_ptr<Command> schema_command() {
    return std::make_unique<SchemaCommand>();
}

}  // namespace rowhaul::cli
