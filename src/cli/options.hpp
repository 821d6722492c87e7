#pragma once

#include <CLI/CLI.hpp>

#include "rowhaul/job.hpp"

namespace rowhaul::cli {

/// The addresses, and the options that say which rows go where.
void add_selection_options(CLI::App& command, Job& job);
void add_loading_options(CLI::App& command, Job& job);
void add_resource_options(CLI::App& command, Job& job);

}  // namespace rowhaul::cli
