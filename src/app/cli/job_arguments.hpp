#pragma once

#include "app/cli/command.hpp"
#include "app/options/job_options.hpp"
#include "app/project/project.hpp"
#include "rowhaul/sync.hpp"

namespace rowhaul::cli {

/// -f, --file
options::Option file_option(std::string& file);

/// The part of a command line that makes a job. An address may be the name of a connection of the
/// project in the current folder, or in `-f`.
class JobArguments {
public:
    explicit JobArguments(options::Use use) : use_(use) {}

    Argument source();
    Argument target();
    options::Options options();
    /// The one of them that names the project file.
    options::Option file() { return file_option(file_); }
    /// Once the words are parsed.
    JobSpec job() const;

private:
    std::optional<project::Project> project_of_names() const;

    options::Use use_;
    JobSpec typed_;
    project::Layer layer_;
    std::string file_;
};

/// The flags that say how far a sync goes.
class GoalArguments {
public:
    options::Options options();
    SyncGoal chosen() const;

private:
    bool catches_up_ = false;
    bool finishes_ = false;
    bool drops_ = false;
};

}  // namespace rowhaul::cli
