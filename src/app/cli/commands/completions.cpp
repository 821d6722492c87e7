#include "app/cli/completions.hpp"
#include "base/fail.hpp"

namespace rowhaul::cli {
namespace {

/// A form such as `new|append` lists the values. One in capitals names a kind of value.
Offer offer_for(const std::string& form) {
    if (form.contains('|') && form == lower(form)) return {.choices = split(form, '|')};
    return {.files = one_of(form, {"FILE", "FOLDER", "PLAN", "SOURCE", "TARGET"})};
}

Switch switch_for(const options::Option& option) {
    Switch made{.spellings = {option.flag()}, .help = option.help};
    if (option.letter != 0) made.spellings.push_back({'-', option.letter});
    if (option.shape != options::Option::Shape::flag) made.form = option.form;
    made.value = offer_for(made.form);
    return made;
}

Menu new_menu(std::string words, std::string help) {
    return {.words = std::move(words),
            .help = std::move(help),
            .switches = {{.spellings = {"--help", "-h"}, .help = "Print the help"}}};
}

void add_to_menu(Menu& root, const Usage& usage) {
    Menu* menu = &root;
    for (const std::string& name : split(usage.name, ' ')) {
        if (menu->commands.empty() || menu->commands.back().name() != name)
            menu->commands.push_back(new_menu(menu->words + " " + name, usage.help));
        menu = &menu->commands.back();
    }
    if (!usage.arguments.empty()) menu->arguments = offer_for(usage.arguments[0].name);
    for (const options::Option& option : usage.options) {
        if (!option.help.empty()) menu->switches.push_back(switch_for(option));
    }
    menu->switches.push_back({.spellings = {"--json"}, .help = "Print the report as JSON"});
}

Menu whole_menu() {
    Menu root = new_menu("rowhaul", "");
    root.switches.push_back({.spellings = {"--version"}, .help = "Print the version"});
    for (const auto& command : all_commands()) add_to_menu(root, command->usage());
    return root;
}

class CompletionsCommand : public Command {
public:
    Usage usage() override {
        return {.name = "completions",
                .help = "Print a script that completes commands and options in a shell",
                .examples = "Example:\n  source <(rowhaul completions bash)",
                .arguments = {{"bash|zsh|fish", "The shell", &shell_}}};
    }

    int run(const Call& /*call*/) override {
        if (!one_of(shell_, {"bash", "zsh", "fish"}))
            fail(ErrorKind::usage, "there are completions for bash, zsh and fish only");
        const auto script = shell_ == "bash"  ? bash_completions
                            : shell_ == "zsh" ? zsh_completions
                                              : fish_completions;
        std::fputs(script(whole_menu()).c_str(), stdout);
        return 0;
    }

private:
    std::string shell_;
};

}  // namespace

std::unique_ptr<Command> completions_command() {
    return std::make_unique<CompletionsCommand>();
}

}  // namespace rowhaul::cli
