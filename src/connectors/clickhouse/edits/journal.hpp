#pragma once

#include "connectors/clickhouse/edits/draft.hpp"
#include "connectors/clickhouse/edits/publication.hpp"
#include "connectors/clickhouse/locks.hpp"
#include "connectors/clickhouse/state.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul::clickhouse {

/// What a load tells the run that may have to finish it.
struct LoadNote {
    std::string command;
    /// Running the command again gives the same rows.
    bool is_repeatable = true;
    std::vector<TableReport> tables;
};

/// Commits without transactions. One CREATE TABLE, whose comment lists the edits and the new state,
/// decides a commit. Whoever next locks one of its tables finishes it, if its own run did not.
class Journal {
public:
    Journal(Link& link, Locks& locks, StateTables& state)
        : link_(link), locks_(locks), state_(state) {}

    /// Once it has the lock, finishes what an earlier holder has left.
    bool try_lock(const TableName& table);
    bool try_lock(const LockId& lock);
    /// The loads that it has finished for others.
    const std::vector<LoadNote>& finished() const { return finished_; }

    /// Finishes the drafts, which can take long and changes no table.
    std::vector<Edit> prepare(std::span<Draft* const> drafts);
    enum class Stage { undecided, decided, published };
    /// Tells `entered` of each stage before it may be reached. An error that leaves the tables as
    /// they were takes it back to the first.
    void commit(std::span<Draft* const> drafts, const std::vector<Edit>& edits,
                const StateChanges& state, const LoadNote& note,
                const std::function<void(Stage)>& entered);

private:
    struct Entry;
    bool finish_earlier(const std::string& prefix);
    static bool publish(Publication& publication, const Entry& entry, const Edit& edit);
    void close(const Entry& entry);

    Link& link_;
    Locks& locks_;
    StateTables& state_;
    std::vector<LoadNote> finished_;
    /// The locks under which nothing is left to finish.
    std::set<LockId> settled_;
};

}  // namespace rowhaul::clickhouse
