#pragma once

#include <filesystem>

#include "api/option.hpp"
#include "base/units.hpp"

// What `rowhaul serve` saves for a project. It is layered over the project file, which no program
// rewrites. Its values are as if typed on the command line: no variable is expanded in them.

namespace rowhaul::project {

struct Project;

constexpr std::size_t max_saved_bytes = 4 * mebibyte;

struct Saved {
    /// By the name of a load or sync, and then of a table: maps of options.
    std::map<std::string, std::map<std::string, options::Value>> tables;
    /// Of a load or sync: all its tables share it.
    std::map<std::string, options::Value> jobs;
    /// By name: maps with `kind`, `from`, `to`, `table` and the like.
    std::map<std::string, options::Value> made;

    void forget(const std::string& name) {
        tables.erase(name);
        jobs.erase(name);
        made.erase(name);
    }
};

/// The options that can be saved for a table.
const Strings& saved_table_keys();

/// rowhaul.saved.json, for rowhaul.yaml.
std::filesystem::path saved_file_of(const std::filesystem::path& project_file);
/// Empty if there is no such file. Throws a usage error.
Saved read_saved(const std::filesystem::path& project_file);
std::string to_json(const Saved& saved);

/// In place of what was saved before. Checks all of it, and throws a usage error.
void apply_saved(Project& project, Saved saved);

}  // namespace rowhaul::project
