#include "app/cli/completions.hpp"

#include "base/format.hpp"

namespace rowhaul::cli {
namespace {

std::vector<const Menu*> all_menus(const Menu& menu) {
    std::vector<const Menu*> all{&menu};
    for (const Menu& command : menu.commands) extend(all, all_menus(command));
    return all;
}

std::string sh_word(std::string_view text) {
    return "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string fish_word(std::string_view text) {
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

constexpr std::string_view bash_script = R"(# Completions of rowhaul for Bash.
_rowhaul() {
  local typed=$2 previous=$3 command=rowhaul word words= switches=
  # Bash splits --mode=new at the sign.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      @COMMANDS@) command+=" $word" ;;
    esac
  done
  case "$command: $previous" in
@CASES@  esac
  [[ $typed != -* ]] || words=$switches
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -F _rowhaul rowhaul
)";

std::string bash_offer(const Offer& offer) {
    return offer.files ? "compopt -o default" : "words=" + sh_word(join(offer.choices, " "));
}

std::string bash_cases(const Menu& menu) {
    std::string cases;
    Strings spellings;
    for (const Switch& option : menu.switches) {
        extend(spellings, option.spellings);
        if (option.form.empty()) continue;
        const auto after = [&](const auto& word) { return sh_word(menu.words + ": " + word); };
        cases += formatted("    {}) {} ;;\n", join(option.spellings, " | ", after),
                           bash_offer(option.value));
    }
    const Offer commands{.choices = collect(menu.commands, [](auto& one) { return one.name(); })};
    return cases + formatted("    {}*) {}; switches={} ;;\n", sh_word(menu.words + ": "),
                             bash_offer(menu.commands.empty() ? menu.arguments : commands),
                             sh_word(join(spellings, " ")));
}

/// For the specifications of `_arguments` and `_describe`.
std::string zsh_text(std::string_view text) {
    std::string escaped;
    for (const char character : text) {
        if (std::string_view("\\[]:").contains(character)) escaped += '\\';
        escaped += character;
    }
    return escaped;
}

std::string zsh_action(const Offer& offer) {
    if (offer.files) return "_files";
    return offer.choices.empty() ? " " : "(" + join(offer.choices, " ") + ")";
}

std::string zsh_switch(const Switch& option, const std::string& spelling) {
    if (option.form.empty()) return formatted("{}[{}]", spelling, zsh_text(option.help));
    return formatted("*{}{}[{}]:{}:{}", spelling, spelling.starts_with("--") ? "=" : "+",
                     zsh_text(option.help), zsh_text(option.form), zsh_action(option.value));
}

std::string zsh_function_name(const Menu& menu) {
    return "_" + replace_all(menu.words, " ", "_");
}

std::string zsh_function(const Menu& menu) {
    Strings specifications;
    for (const Switch& option : menu.switches) {
        for (const std::string& spelling : option.spellings)
            specifications.push_back(zsh_switch(option, spelling));
    }
    std::string before;
    std::string after;
    if (menu.commands.empty()) {
        specifications.push_back("*:argument:" + zsh_action(menu.arguments));
    } else {
        const auto entry = [](const Menu& one) { return sh_word(one.name() + ":" + one.help); };
        before = formatted(
            "  local context state state_descr line\n  local -A opt_args\n"
            "  local -a offered=(\n    {})\n",
            join(menu.commands, "\n    ", entry));
        extend(specifications, Strings{":command:{_describe command offered}", "*:: :->rest"});
        after = formatted(
            " && return\n"
            "  [[ $state == rest ]] && (( $+functions[{0}_$line[1]] )) && {0}_$line[1]",
            zsh_function_name(menu));
    }
    return formatted("{}() {{\n{}  _arguments \\\n    {}{}\n}}\n\n", zsh_function_name(menu),
                     before, join(specifications, " \\\n    ", sh_word), after);
}

constexpr std::string_view fish_script = R"(# Completions of rowhaul for fish.
function __rowhaul_follows
    set -l command rowhaul
    for word in (commandline -opc)[2..]
        contains -- "$command $word" @COMMANDS@; and set command "$command $word"
    end
    test "$command" = "$argv"
end
complete -c rowhaul -f
)";

std::string fish_offer(const Offer& offer) {
    return offer.files ? "-F" : "-f -a " + fish_word(join(offer.choices, " "));
}

std::string fish_lines(const Menu& menu) {
    const std::string start =
        formatted("complete -c rowhaul -n '__rowhaul_follows {}'", menu.words);
    std::string lines = formatted("{} {}\n", start, fish_offer(menu.arguments));
    for (const Menu& command : menu.commands)
        lines += formatted("{} -a {} -d {}\n", start, command.name(), fish_word(command.help));
    for (const Switch& option : menu.switches) {
        const auto spelt = [](const std::string& word) {
            return word.starts_with("--") ? "-l " + word.substr(2) : "-s " + word.substr(1);
        };
        lines += formatted("{} {}{} -d {}\n", start, join(option.spellings, " ", spelt),
                           option.form.empty() ? "" : " -r " + fish_offer(option.value),
                           fish_word(option.help));
    }
    return lines;
}

}  // namespace

std::string bash_completions(const Menu& root) {
    const auto menus = all_menus(root);
    const auto words = [](const Menu* menu) { return sh_word(menu->words); };
    return replace_all(replace_all(bash_script, "@COMMANDS@", join(menus, " | ", words)), "@CASES@",
                       join(menus, "", [](const Menu* menu) { return bash_cases(*menu); }));
}

std::string zsh_completions(const Menu& root) {
    // The file works both from a folder of $fpath and when it is sourced.
    return "#compdef rowhaul\n\n" +
           join(all_menus(root), "", [](const Menu* menu) { return zsh_function(*menu); }) +
           "if [[ $funcstack[1] == _rowhaul ]]; then _rowhaul \"$@\"; else compdef _rowhaul "
           "rowhaul; fi\n";
}

std::string fish_completions(const Menu& root) {
    const auto menus = all_menus(root);
    const auto words = [](const Menu* menu) { return fish_word(menu->words); };
    return replace_all(fish_script, "@COMMANDS@", join(menus, " ", words)) +
           join(menus, "", [](const Menu* menu) { return fish_lines(*menu); });
}

}  // namespace rowhaul::cli
