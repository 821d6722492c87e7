#include <malloc.h>

#include "cli/options.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "cli/summary.hpp"
#include "cli/terminal.hpp"
#include "cli/upkeep.hpp"
#include "core/format.hpp"
#include "core/units.hpp"
#include "core/url.hpp"
#include "engine/outcome.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto copy_examples = R"(Examples:
  rowhaul copy mysql://app@db1/shop postgres://etl@db2/shop
  rowhaul copy $SHOP shop.db -t 'order*' --exclude order_log --dry-run
  rowhaul copy $SHOP $WAREHOUSE -t orders --mode upsert --cursor updated_at
  rowhaul copy $SHOP eu.db --into eu --param r=EU \
      --query 'SELECT * FROM orders WHERE region = :r'

Exit codes: 0 done, 1 failed, 2 bad arguments, 3 rows rejected or different,
4 table busy, 5 cancelled or timed out.)";

constexpr auto verify_examples = R"(Examples:
  rowhaul verify $SHOP $WAREHOUSE
  rowhaul verify $SHOP $WAREHOUSE -t orders --where 'id > 1000' --repair

Exit codes: 0 equal or repaired, 3 different, and otherwise as for copy.)";

/// Keeps the footer's line breaks.
class Help : public CLI::Formatter {
public:
    Help() {
        column_width(32);
        enable_footer_formatting(false);
    }
};

template <class AnyReport = Report>
int finish(const AnyReport& report, bool as_json, const Strings& notes_shown = {}) {
    if (!report.error.empty()) print_error(report.error);
    if (as_json) {
        std::puts(to_json(report).c_str());
    } else if (report.error.empty()) {
        print_summary(report, notes_shown);
    }
    return exit_code(report.status);
}

CLI::App* add_upkeep_command(CLI::App& app, const std::string& name, const std::string& help,
                             const std::string& remove, const std::string& remove_help,
                             UpkeepRequest& request) {
    CLI::App* command = app.add_subcommand(name, help);
    command->add_option("TARGET", request.target, "The database that was loaded")
        ->required()
        ->type_name("");
    command
        ->add_option("-t,--table", request.tables, "Only those of this table or glob; repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command->add_option("--id", request.id, "Only the one with this id")->type_name("ID");
    command
        ->add_option("--work-schema", request.work_schema,
                     "The --work-schema or --into-schema of a load into MySQL")
        ->type_name("NAME");
    command->add_flag(remove, request.remove, remove_help);
    return command;
}

std::string usage_message(const CLI::App& app, const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty()) {
        return "give a command: " + join(app.get_subcommands({}), ", ", &CLI::App::get_name) +
               "; see rowhaul --help";
    }
    std::string hint;
    const Strings known = collect(std::as_const(*chosen[0]).get_options(),
                                  [](const CLI::Option* option) { return option->get_name(); });
    for (const std::string& word : chosen[0]->remaining()) {
        if (hint.empty() && word.starts_with("--")) hint = suggestion(word, known);
    }
    return formatted("{}{}; see rowhaul {} --help", one_line(without_passwords(error.what())), hint,
                     chosen[0]->get_name());
}

int run(int count, char** arguments, const std::stop_token& cancel) {
    CLI::App app("Moves tables and query results between databases, exactly and fast.", "rowhaul");
    app.formatter(std::make_shared<Help>());
    app.set_version_flag("--version", "rowhaul " ROWHAUL_VERSION);
    app.require_subcommand(1, 1);
    app.footer(copy_examples);

    Job job;
    CLI::App* copy_command =
        app.add_subcommand("copy", "Load tables or a query into another database");
    add_selection_options(*copy_command, job);
    add_mode_options(*copy_command, job);
    add_loading_options(*copy_command, job);
    add_resource_options(*copy_command, job);
    VerifyOptions checks;
    CLI::App* verify_command =
        app.add_subcommand("verify", "Compare tables or a query with their copy, and repair it");
    add_selection_options(*verify_command, job);
    add_verify_options(*verify_command, checks);
    add_mode_options(*verify_command, job);
    add_resource_options(*verify_command, job);
    verify_command->get_option("--mode")->description(
        "As for the copy: upsert counts the last row of a repeated key");
    verify_command->get_option("--on-duplicate")
        ->description("As for the copy: which row of a repeated key counts");
    verify_command->footer(verify_examples);
    UpkeepRequest upkeep;
    CLI::App* cursors_command =
        add_upkeep_command(app, "cursors", "List or reset the cursors of incremental loads",
                           "--reset", "Forget them, so that the next load reads all rows", upkeep);
    cursors_command->footer("Example:\n  rowhaul cursors $WAREHOUSE -t orders --reset");
    add_upkeep_command(app, "leftovers", "List or remove the work tables of interrupted runs",
                       "--remove", "Drop them; a run that is alive is left alone", upkeep)
        ->footer("Example:\n  rowhaul leftovers $WAREHOUSE --remove");
    for (CLI::App* command : app.get_subcommands({}))
        command->add_flag("--json", "Print the report as one JSON object")->group("OPTIONS");

    const bool as_json =
        std::ranges::contains(std::span(arguments, count), std::string_view("--json"));
    try {
        app.parse(count, arguments);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return finish({.status = Status::usage, .error = usage_message(app, error)}, as_json);
    }
    Progress progress;
    const auto conclude = [&](const auto& report) {
        progress.stop();
        return finish(report, as_json, progress.notes_shown());
    };
    if (copy_command->parsed()) return conclude(copy(job, progress, cancel));
    if (verify_command->parsed()) return conclude(verify(job, checks, progress, cancel));
    try {
        const std::stop_callback on_cancel(cancel,
                                           [] { std::_Exit(exit_code(Status::cancelled)); });
        (cursors_command->parsed() ? show_cursors : show_leftovers)(upkeep, as_json);
        return 0;
    } catch (...) {
        const Error error = current_error();
        return finish({.status = status_of(error), .error = message_of(error)}, as_json);
    }
}

}  // namespace
}  // namespace rowhaul::cli

int main(int count, char** arguments) {
    // Buffers are made and freed all the time; handing each back to the kernel costs page faults.
    mallopt(M_MMAP_THRESHOLD, 4 * rowhaul::mebibyte);
    mallopt(M_TRIM_THRESHOLD, 32 * rowhaul::mebibyte);
    mallopt(M_ARENA_MAX, 2);
    const int code = rowhaul::cli::run(count, arguments, rowhaul::cli::stop_on_signals());
    std::fflush(nullptr);
    // Without destructors: a thread may still be waiting for a server that does not answer.
    std::_Exit(code);
}
