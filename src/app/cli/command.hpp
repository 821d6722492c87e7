#pragma once

#include <memory>
#include <stop_token>

#include "api/job.hpp"
#include "api/option.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/summary.hpp"
#include "app/cli/terminal.hpp"
#include "app/project/variables.hpp"
#include "rowhaul/select.hpp"

namespace rowhaul::cli {

struct Argument {
    std::string name;
    std::string help;
    std::string* variable;
    bool required = true;
};

/// What a command takes. Every command also takes `--json`.
struct Usage {
    std::string name;
    std::string help;
    std::string examples;
    std::vector<Argument> arguments;
    options::Options options;
};

struct Call {
    bool as_json = false;
    /// Stops at Ctrl-C.
    std::stop_token cancel;

    /// These are for a program that runs a command within itself. With `take_report`, which
    /// gets JSON, nothing is printed on standard output.
    std::function<void(std::string)> take_report;
    /// Runs what `select` would.
    std::function<void(const Query&)> take_query;
    Progress::Watcher watcher;
    std::shared_ptr<SourceEndpoint> handed_source;
};

/// One of rowhaul's commands. It gets a line in commands.cpp.
class Command {
public:
    virtual ~Command() = default;
    /// Bound to the command's own members.
    virtual Usage usage() = 0;
    /// Returns the exit code. An error that it throws is reported for it.
    virtual int run(const Call& call) = 0;
};

std::vector<std::unique_ptr<Command>> all_commands();
/// Parses the words and runs the command that they name.
int run_command_line(int count, char** words, const std::stop_token& cancel);

/// Those that the named connections of this thread's command use. Their values are never printed.
project::Variables& used_variables();

/// Prints the report, and returns its exit code.
template <class AnyReport = Report>
int finish(AnyReport report, const Call& call, const Strings& notes_shown = {}) {
    used_variables().hide(report);
    if (call.take_report) {
        call.take_report(to_json(report));
        return exit_code(report.status);
    }
    if (!report.error.empty()) print_error(report.error);
    if (call.as_json) {
        std::puts(to_json(report).c_str());
    } else if (report.error.empty()) {
        print_summary(report, notes_shown);
    }
    return exit_code(report.status);
}

/// Shows the progress of `work(observer)`, and finishes with the report that it returns.
template <class Work>
int with_progress(const Call& call, const Work& work) {
    Progress progress(call.watcher);
    const auto report = work(progress);
    progress.stop();
    return finish(report, call, progress.notes_shown());
}

}  // namespace rowhaul::cli
