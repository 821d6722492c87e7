#pragma once

#include "pipeline/run.hpp"
#include "pipeline/script/script_sql.hpp"

namespace rowhaul {

/// Runs the statements of a run's transforms.
class ScriptConnections {
public:
    explicit ScriptConnections(Run& run) : run_(run) {}

    /// Returns the number of rows that it changed.
    std::uint64_t execute(const std::string& connection, const js::ScriptSql& sql);

    /// One of them is in the transaction that will commit the load.
    bool has_begun_load() const { return has_begun_load_; }

private:
    Target& named(const std::string& name);
    /// Null if it is the load's target.
    std::shared_ptr<Target> open(const std::string& name);

    Run& run_;
    std::map<std::string, std::shared_ptr<Target>> open_;
    bool has_begun_load_ = false;
};

}  // namespace rowhaul
