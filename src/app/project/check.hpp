#pragma once

#include "app/project/run.hpp"

namespace rowhaul::project {

struct CheckRequest {
    std::map<std::string, std::string> settings;
    /// Connects to nothing, and passes over what needs a variable that is not set.
    bool offline = false;
};

struct Finding {
    /// "connection", "load", "sync" or "script".
    std::string kind;
    std::string name;
    /// Nothing if it was not checked.
    std::optional<Status> status;
    /// What is wrong, why it was not checked, or what it is.
    std::string remark;

    std::string_view status_word() const {
        return status ? rowhaul::to_string(*status) : "skipped";
    }
};

struct CheckReport {
    /// `usage` for a mistake in the project, else `failed` for a connection that does not answer.
    Status status = Status::ok;
    std::string error;
    std::vector<Finding> findings;
};

/// Prepares every load, sync and script, and tries every connection. Changes nothing.
CheckReport check(const Project& project, const CheckRequest& request,
                  const std::stop_token& cancel = {});
std::string to_json(const CheckReport& report);

}  // namespace rowhaul::project
