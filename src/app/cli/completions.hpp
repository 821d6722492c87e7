#pragma once

#include "app/cli/command.hpp"

namespace rowhaul::cli {

/// What a shell offers for a value.
struct Offer {
    Strings choices;
    bool files = false;
};

struct Switch {
    /// -t, --table
    Strings spellings;
    std::string help;
    /// Empty if it takes no value.
    std::string form;
    Offer value;
};

/// What can follow the words of a command.
struct Menu {
    /// rowhaul shard plan
    std::string words;
    std::string help;
    std::vector<Menu> commands;
    std::vector<Switch> switches;
    Offer arguments;

    std::string name() const { return words.substr(words.rfind(' ') + 1); }
};

std::string bash_completions(const Menu& root);
std::string zsh_completions(const Menu& root);
std::string fish_completions(const Menu& root);

}  // namespace rowhaul::cli
