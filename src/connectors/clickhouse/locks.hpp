#pragma once

#include <thread>

#include "connectors/clickhouse/link.hpp"
#include "io/storage/lease.hpp"

namespace rowhaul::clickhouse {

/// What is locked: a table, by an id that is the same under any address, and that is also in the
/// names of the table's drafts.
struct LockId {
    std::string database;
    std::string id;

    auto operator<=>(const LockId&) const = default;
};

LockId lock_id(const Link& link, const TableName& table);
/// Nothing unless it is the table of a lock, or of a draft.
std::optional<LockId> lock_behind(const TableName& helper);
/// What the names of those drafts' tables start with.
std::string draft_prefix(const LockId& lock);

/// ClickHouse has no locks, so an empty table stands for each. Its one column is named after the
/// holder, who renews it every few seconds. Another takes it over by replacing that column: once
/// the renewals have stopped, or at once if the holder was on its own machine and is gone.
class Locks {
public:
    explicit Locks(Link& link);
    Locks(const Locks&) = delete;
    ~Locks();

    /// False if another has it.
    bool take(const LockId& id);
    /// By a run that is alive.
    bool is_held(const LockId& id);
    /// Throws `busy` unless all are still this run's, and will be for some seconds.
    void check();
    /// Lets others on this machine take them over. Any thread.
    void abandon() noexcept;

private:
    struct Holder {
        std::string column;
        bool is_alive;
    };

    std::optional<Holder> holder_of(const TableName& lock);
    void renew(Link& link);

    Link& link_;
    std::mutex mutex_;
    std::string holder_;
    std::optional<storage::MachineLock> sign_of_life_;
    std::vector<TableName> held_;
    /// By the wall clock, which goes on while the machine sleeps.
    std::chrono::system_clock::time_point renewed_;
    std::jthread renewer_;
};

}  // namespace rowhaul::clickhouse
