#pragma once

#include <deque>

#include "app/server/runs/work.hpp"
#include "pipeline/sessions.hpp"

namespace rowhaul::server {

/// Those that can be told without connecting: its names, and the tables that it spells out.
Claims written_claims(const Work& work);

/// Asks the databases which tables a run would write to. What it cannot learn within two seconds
/// is left to the run's own locks.
class Probe {
public:
    Probe(const Work& work, const std::stop_token& cancel);

    const Claims& claims() const { return claims_; }
    /// A table that another process is loading. The probe keeps the others locked while it lives.
    std::optional<std::string> held_elsewhere();

private:
    struct Lock {
        std::string what;
        std::function<bool()> take;
    };

    /// Returns whether those are all that the job needs.
    bool add_file_locks(const JobSpec& job);
    void inspector(const JobSpec& job);

    const Work& work_;
    Cancellation limit_;
    /// By target, so that a long script needs few connections.
    std::map<std::string, std::shared_ptr<Target>> targets_;
    std::deque<Sessions> sessions_;
    Claims claims_;
    /// In one order, so that of two who want the same tables one gets them all.
    std::map<std::string, Lock> locks_;
};

}  // namespace rowhaul::server
