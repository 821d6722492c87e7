#pragma once

#include <string>
#include <vector>

#include "api/option.hpp"

// Running the command line's commands within another program.

namespace rowhaul::hosting {

/// A command and what it is given.
struct Request {
    std::string command;
    Strings arguments;
    /// Each has its option's key.
    std::vector<options::Value> options;
    /// Shows its progress on standard error.
    bool draws = false;
};

/// Sets the variables that the options are bound to. Throws a usage error that names the key.
void set_options(const options::Options& known, const Request& request);

/// A JSON array with the key, flag, shape, form, help and schema of each of the command's options.
std::string describe_options(const std::string& command);

}  // namespace rowhaul::hosting
