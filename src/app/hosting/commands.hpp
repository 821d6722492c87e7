#pragma once

#include "app/cli/command.hpp"
#include "app/hosting/request.hpp"

namespace rowhaul::hosting {

std::unique_ptr<cli::Command> command_named(const std::string& name);

}  // namespace rowhaul::hosting
