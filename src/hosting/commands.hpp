#pragma once

#include "cli/command.hpp"
#include "hosting/request.hpp"

namespace rowhaul::hosting {

std::unique_ptr<cli::Command> command_named(const std::string& name);

}  // namespace rowhaul::hosting
