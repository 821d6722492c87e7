// The only file that compiles CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "app/cli/command.hpp"
#include "base/format.hpp"
#include "base/url.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/sessions.hpp"

namespace rowhaul::cli {
namespace {

using options::Option;
using options::Value;

/// Keeps the footer's line breaks.
class Help : public CLI::Formatter {
public:
    Help() {
        column_width(32);
        enable_footer_formatting(false);
    }
};

Value map_of(const Option& option, const Strings& words) {
    Value map{.shape = Value::Shape::map};
    for (const std::string& word : words) {
        const auto end = word.find(option.separator);
        if (end == std::string::npos)
            throw CLI::ValidationError(formatted("write {} {}", option.flag(), option.form));
        Value item = option.read_word(word.substr(end + 1));
        item.key = trim(word.substr(0, end));
        if (map.find(item.key) != nullptr)
            throw CLI::ValidationError(formatted("{} {} is given twice", option.flag(), item.key));
        map.items.push_back(std::move(item));
    }
    return map;
}

Value value_of(const Option& option, const Strings& words) {
    if (option.shape == Option::Shape::pairs) return map_of(option, words);
    if (option.shape != Option::Shape::list) return Value::of(words.back());
    return {.shape = Value::Shape::list, .items = collect(words, Value::of)};
}

void add_option(CLI::App& command, const Option& option) {
    const std::string names =
        option.letter == 0 ? option.flag() : formatted("-{},{}", option.letter, option.flag());
    const auto read = [option](const Strings& words) {
        try {
            option.set(value_of(option, words));
        } catch (const Error& error) {
            throw CLI::ValidationError(option.flag() + " " + error.what());
        }
        return true;
    };
    CLI::Option* added = nullptr;
    if (option.shape == Option::Shape::flag) {
        added = command.add_flag_function(
            names, [read](std::int64_t times) { read({times > 0 ? "true" : "false"}); },
            option.help);
    } else {
        added = command.add_option(names, CLI::callback_t(read), option.help);
        added->type_name(option.form);
        if (option.shape != Option::Shape::single) added->take_all();
    }
    if (option.help.empty() || !option.group.empty())
        added->group(option.help.empty() ? "" : option.group);
}

/// A name of two words is that of a step, such as `shard plan`.
CLI::App* add_step(CLI::App& app, const Usage& usage) {
    const Strings words = split(usage.name, ' ');
    if (words.size() == 1) return app.add_subcommand(usage.name, usage.help);
    CLI::App* parent = app.get_subcommand_no_throw(words[0]);
    if (parent == nullptr)
        parent = app.add_subcommand(words[0], usage.help)
                     ->require_subcommand(1, 1)
                     ->footer(usage.examples);
    return parent->add_subcommand(words[1], usage.help);
}

CLI::App* add_command(CLI::App& app, const Usage& usage) {
    CLI::App* command = add_step(app, usage)->footer(usage.examples);
    for (const Argument& argument : usage.arguments) {
        command->add_option(argument.name, *argument.variable, argument.help)
            ->required(argument.required)
            ->type_name("");
    }
    for (const Option& option : usage.options) add_option(*command, option);
    command->add_flag("--json", "Print the report as one JSON object");
    return command;
}

std::string usage_message(const CLI::App& app, const CLI::ParseError& error) {
    const CLI::App* chosen = &app;
    std::string typed = app.get_name();
    while (!chosen->get_subcommands().empty()) {
        chosen = chosen->get_subcommands()[0];
        typed += " " + chosen->get_name();
    }
    if (const auto choices = chosen->get_subcommands({}); !choices.empty())
        return formatted("give a command: {}; see {} --help",
                         join(choices, ", ", &CLI::App::get_name), typed);
    std::string hint;
    const Strings known = collect(chosen->get_options(),
                                  [](const CLI::Option* option) { return option->get_name(); });
    for (const std::string& word : chosen->remaining()) {
        if (hint.empty() && word.starts_with("--")) hint = suggestion(word, known);
    }
    return formatted("{}{}; see {} --help", one_line(without_passwords(error.what())), hint, typed);
}

}  // namespace

int run_command_line(int count, char** words, const std::stop_token& cancel) {
    CLI::App app("Moves tables and query results between databases, exactly and fast.", "rowhaul");
    app.formatter(std::make_shared<Help>());
    app.set_version_flag("--version", "rowhaul " ROWHAUL_VERSION);
    app.require_subcommand(1, 1);
    const auto commands = all_commands();
    const auto parsers =
        collect(commands, [&](const auto& command) { return add_command(app, command->usage()); });
    app.footer(parsers[0]->get_footer());

    const Call call{std::ranges::contains(std::span(words, count), std::string_view("--json")),
                    cancel};
    try {
        app.parse(count, words);
        const auto chosen = std::ranges::find_if(parsers, &CLI::App::parsed);
        return commands[chosen - parsers.begin()]->run(call);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return finish({.status = Status::usage, .error = usage_message(app, error)}, call);
    } catch (...) {
        return finish(report_of(current_error()), call);
    }
}

}  // namespace rowhaul::cli
