#pragma once

#include "app/project/task.hpp"
#include "app/server/runs/request.hpp"

namespace rowhaul::server {

/// What a run keeps to itself while it is queued or running. The keys may hold passwords.
struct Claim {
    std::string key;
    /// For messages: "table orders".
    std::string what;
};

using Claims = std::vector<Claim>;

/// An order, prepared from the project as it was when the order came.
struct Work {
    /// Connects to nothing. Throws a usage error, with no secret, if the project cannot run it.
    Work(std::shared_ptr<const project::Project> from, RunRequest given);

    /// Calls `visit` for the task, and for all within it.
    void for_each_task(const std::function<void(const project::Task&)>& visit) const;

    std::shared_ptr<const project::Project> project;
    RunRequest request;
    project::Variables variables;
    project::Task task;
};

}  // namespace rowhaul::server
