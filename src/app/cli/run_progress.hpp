#pragma once

#include "app/cli/progress.hpp"
#include "app/project/run.hpp"
#include "base/strings.hpp"

namespace rowhaul::cli {

/// Shows the tables of all running steps, and a line as each step of a script ends.
class RunProgress : public project::RunObserver {
public:
    explicit RunProgress(Progress::Watcher watcher) : display_(std::move(watcher)) {}

    std::unique_ptr<Observer> started(const project::StepReport& step) override;
    void ended(const project::StepReport& step) override;

    Progress& display() { return display_; }

private:
    Progress display_;
};

/// A script's steps as a table, or a dry run's plans.
void print_steps(const project::StepReport& script, const Strings& notes_shown);

}  // namespace rowhaul::cli
