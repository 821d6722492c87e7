#pragma once

#include "commands/sync/change_group.hpp"
#include "commands/sync/group_applier.hpp"
#include "pipeline/sessions.hpp"

namespace rowhaul {

struct ReplicationParts {
    Sessions& sessions;
    ChangeStream& stream;
    GroupBuilder& builder;
    GroupApplier& applier;
    /// The most that one group holds.
    std::size_t group_bytes;
    /// It ends once the target has all before this order.
    std::optional<std::uint64_t> goal;
    /// Called about once a second with what the target has committed, and when the source committed
    /// the oldest transaction that it lacks. May throw ResyncRequired.
    std::function<void(const LogPosition&, std::optional<std::chrono::microseconds>)> watch;
};

/// Decodes the next group while the last is applied. Returns what ended it, if anything.
std::optional<ResyncRequired> follow(const ReplicationParts& parts);

}  // namespace rowhaul
