#pragma once

#include <CLI/CLI.hpp>

#include "rowhaul/verify.hpp"

namespace rowhaul::cli {

/// The addresses, and the options that say which rows go where.
void add_selection_options(CLI::App& command, Job& job);
void add_mode_options(CLI::App& command, Job& job);
void add_loading_options(CLI::App& command, Job& job);
void add_verify_options(CLI::App& command, VerifyOptions& options);
void add_resource_options(CLI::App& command, Job& job);

}  // namespace rowhaul::cli
