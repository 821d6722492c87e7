#pragma once

#include "pipeline/run.hpp"
#include "sql/database.hpp"
#include "sql/target/state_table.hpp"

namespace rowhaul {

/// A database as a target, with all optional parts. Its first connection holds the locks and runs
/// the final transaction, so whoever gets the locks knows that this has ended.
class SqlTarget : public Target {
public:
    explicit SqlTarget(std::shared_ptr<Database> database);
    SqlTarget(const SqlTarget&) = delete;
    ~SqlTarget() override { abandon_sessions(); }

    void interrupt() noexcept override;
    const Dialect& types() const override { return connection_->dialect(); }
    Guarantees guarantees() const override;
    std::string place_of(const TableName& table) override { return connection_->place_of(table); }
    Type resolve_type(const std::string& native) override {
        return connection_->resolve_type(native);
    }
    bool try_lock(const TableName& table) override;
    StateTable& state() override { return state_; }
    void claim(Run& run) override;
    bool recover(Run& run) override;
    void explain(const TablePlan& table, TableReport& entry) override;
    std::unique_ptr<Load> begin(Run& run) override;

    const std::shared_ptr<Connection>& connection() const { return connection_; }
    /// Makes rowhaul's own tables. It is the first connection, unless that is in a transaction.
    const std::shared_ptr<Connection>& builder() const { return builder_ ? builder_ : connection_; }
    /// Fewer if the server takes no more.
    Connections open_more(Sessions& sessions, std::size_t count);
    /// Waits until nothing of an earlier attempt is running on the server.
    void end_earlier_sessions() { database_->end_abandoned(*connection_); }

    /// Begins the load's transaction, unless that has been done.
    void begin_load();
    /// From now on the caller sees to that transaction.
    void hand_over_load() { is_in_load_ = false; }
    bool is_in_load(const Connection& connection) const {
        return is_in_load_ && &connection == connection_.get();
    }
    /// A transaction of its own, unless the connection is in the load's already.
    void begin_step(Connection& connection) const;
    /// After running `last`.
    void commit_step(Connection& connection, Strings last = {}) const;

private:
    std::shared_ptr<Connection> open_another(Sessions& sessions);
    void note_session(const Connection& connection);
    void abandon_sessions();

    std::shared_ptr<Database> database_;
    std::shared_ptr<Connection> connection_;
    std::shared_ptr<Connection> builder_;
    StateTable state_;
    bool is_in_load_ = false;
    std::mutex mutex_;
    Strings sessions_;
};

}  // namespace rowhaul
