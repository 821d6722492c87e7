#pragma once

#include <set>

#include "api/state.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// The tables named `_rowhaul_state`, of which each schema may have one.
class StateTable : public StateStore {
public:
    explicit StateTable(Connection& connection)
        : connection_(connection), dialect_(connection.dialect()) {}

    /// From now on it looks only into those that the inventory lists, or that it has made.
    void take_stock(const Inventory& existing);

    std::vector<StateRow> rows(const std::string& kind,
                               const std::optional<std::string>& schema) override;
    std::optional<StateRow> find(const std::string& kind, const std::string& schema,
                                 const std::string& id) override;
    void write(const StateChanges& changes) override;
    bool try_lock(const StateRow& row) override { return connection_.try_lock(row.table); }
    bool keeps_rows(const TablePlan& table) override;
    void create(const std::string& schema) override;
    void drop_if_empty(const std::string& schema) override;

    /// As `write`, within the caller's transaction.
    void apply(const StateChanges& changes);
    /// Makes only the table, and by this connection, which must be outside a transaction or in
    /// one that DDL does not end.
    void create_table(Connection& builder, const std::string& schema);

private:
    std::string name_in(const std::string& schema) const;
    std::vector<StateRow> select(const std::string& kind, const std::string& schema,
                                 const std::string& only_id = {});
    void store(const StateRow& row);
    void update(const StateRow& row);
    void remove(const StateRow& row);
    void note_emptied(const std::string& schema, const StateChanges& changes);

    Connection& connection_;
    const Dialect& dialect_;
    std::optional<std::set<std::string>> schemas_;
};

}  // namespace rowhaul
