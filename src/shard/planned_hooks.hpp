#pragma once

#include "engine/hooks.hpp"
#include "shard/shard_plan.hpp"

namespace rowhaul {

/// Makes a survey come to the plan that `shard plan` came to.
class PlannedHooks : public CopyHooks {
public:
    explicit PlannedHooks(const ShardPlan& plan) : plan_(plan) {}

    bool copies(const TableName& source) const override { return plan_.find(source) != nullptr; }
    void named(Facts& facts) override;
    Snapshot begin_snapshot(Database& source, std::span<std::shared_ptr<Connection>> readers,
                            const SnapshotRequest& request) override;
    void described(Facts& facts) override;

protected:
    const ShardPlan& plan() const { return plan_; }

private:
    const ShardPlan& plan_;
};

}  // namespace rowhaul
