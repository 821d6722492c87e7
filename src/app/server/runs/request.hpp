#pragma once

#include "app/project/run.hpp"
#include "sql/store/server_store.hpp"

namespace rowhaul::server {

/// What a run was asked to do, and by whom.
struct RunRequest {
    enum class Trigger { api, schedule, restart };

    project::RunOptions options;
    project::Kind kind = project::Kind::load;
    bool add_columns = false;
    Trigger trigger = Trigger::api;
    /// Empty for a schedule.
    std::string user;

    /// It has no end of its own.
    bool follows() const {
        return kind == project::Kind::sync && options.goal == SyncGoal::follow && !options.dry_run;
    }
};

/// In the order of `SyncGoal`.
constexpr std::array<std::string_view, 4> goal_names{"follow", "catch_up", "finish", "drop"};

}  // namespace rowhaul::server
