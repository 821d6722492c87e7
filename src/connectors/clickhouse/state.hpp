#pragma once

#include <set>

#include "api/state.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

/// The tables named `_rowhaul_state`, of which each database may have one. A row is changed, or
/// removed, by a later one with its id.
class StateTables : public StateStore {
public:
    /// Without `lock` it only reads.
    explicit StateTables(Link& link, std::function<bool(const TableName&)> lock = {})
        : link_(link), lock_(std::move(lock)) {}

    /// Those in which `rows` looks by default, beside the address's.
    void list_also(const std::string& database) { databases_.insert(database); }

    std::vector<StateRow> rows(const std::string& kind,
                               const std::optional<std::string>& schema) override;
    std::optional<StateRow> find(const std::string& kind, const std::string& schema,
                                 const std::string& id) override;
    void write(const StateChanges& changes) override { store(entries_for(changes)); }
    bool try_lock(const StateRow& row) override { return lock_(row.table); }
    bool keeps_rows(const TablePlan& table) override;
    void create(const std::string& schema) override;

    struct Entry {
        StateRow row;
        bool is_removed = false;
    };
    /// What the changes come to. Storing them twice does no harm.
    std::vector<Entry> entries_for(const StateChanges& changes);
    void store(std::span<const Entry> entries);

private:
    std::vector<StateRow> select(const std::string& schema, const std::string& condition);

    Link& link_;
    std::function<bool(const TableName&)> lock_;
    std::set<std::string> databases_{""};
};

}  // namespace rowhaul::clickhouse
