#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "api/sync/suspension.hpp"
#include "sql/dialect.hpp"
#include "sql/query_connection.hpp"

namespace rowhaul {

class Writer {
public:
    virtual ~Writer() = default;
    /// Returns, once the database has taken them, how many rows it stored. Never commits.
    virtual std::uint64_t write(std::span<const Batch> batches) = 0;
};

struct Destination {
    TableName table;
    std::vector<Column> columns;
    bool bulk = false;
    std::size_t batch_rows = 1000;
    /// The first column of a batch holds this many of `columns`, undecoded.
    std::size_t undecoded_columns = 0;
    /// A return to a savepoint takes its rows back.
    bool is_revocable = false;
};

/// Followed by its command, this is the comment that marks an `UnpublishedObject`.
constexpr std::string_view unpublished_mark = "made by an unfinished rowhaul load, ";

/// A foreign key that refers to a table.
struct Referrer {
    TableName table;
    ForeignKey key;
};

/// `changes` are the user's tables too, with their foreign keys unchecked or deferred.
enum class Writes { work_tables, user_tables, changes };

/// What a connector implements whose database has SQL and transactions.
class Connection : public QueryConnection {
public:
    const Dialect& dialect() const override = 0;

    /// Returns the number of rows that the statement wrote or matched. Every connection takes
    /// BEGIN, COMMIT and ROLLBACK, whatever its database's SQL.
    virtual std::uint64_t execute(const std::string& sql) = 0;
    void execute_if_any(const MaybeSql& sql) {
        if (sql) execute(*sql);
    }
    /// Runs them in order, with as few round trips as the database allows, and stops at a fault.
    /// Outside a transaction they may commit together.
    virtual void execute_together(const Strings& statements);
    /// As `execute`, with parameters, for a database whose dialect has `insert_select_expression`.
    virtual std::uint64_t execute_bound(const BoundSql& bound) { return execute(bound.sql); }
    /// A transaction on work tables may be lost, whole, if the server crashes.
    virtual void begin(Writes writes) = 0;
    /// Savepoints nest. Each is released, also after it was returned to.
    virtual void set_savepoint() { execute("SAVEPOINT rowhaul"); }
    virtual void return_to_savepoint() { execute("ROLLBACK TO SAVEPOINT rowhaul"); }
    virtual void release_savepoint() { execute("RELEASE SAVEPOINT rowhaul"); }
    /// Names the open transaction for `committed`.
    virtual std::optional<std::string> transaction_token() { return std::nullopt; }
    /// Nothing if it cannot be learned.
    virtual std::optional<bool> committed(const std::string& /*token*/) { return std::nullopt; }
    /// Names this connection's session on the server, for `end_session`.
    virtual std::optional<std::string> session() const { return std::nullopt; }
    /// Returns false once it is gone.
    virtual bool end_session(const std::string& /*session*/) { return false; }

    /// How this database's table names spell a schema.
    virtual std::string canonical_schema(const std::string& schema) { return schema; }
    virtual NameSpace name_space(const Strings& schemas) = 0;
    /// The foreign keys that refer to any of these tables, of which there is at least one.
    virtual std::vector<Referrer> referrers(std::span<const TableName> tables) = 0;
    virtual bool can_switch_triggers(const Table& table) const {
        return table.trigger_definitions.size() == table.triggers.size();
    }
    /// How to turn each of them off and on again, in the order in which they fire.
    virtual std::vector<TriggerSwitch> trigger_switches(const Table& table);
    /// Why it could not be made here, if that can be foreseen.
    virtual std::optional<std::string> obstacle_to(const Prerequisite& /*needed*/) {
        return std::nullopt;
    }
    /// The sequences that are not a column's own. `schemas` is as for `inventory`.
    virtual std::vector<Identity> sequences(const Strings& /*schemas*/) { return {}; }
    /// The statement that would create the object as it is; nothing if it does not exist.
    virtual std::optional<std::string> definition_of(const Prerequisite&) { return std::nullopt; }

    /// Takes the table for this connection's life, unless another load has it.
    virtual bool try_lock(const TableName& table) = 0;
    /// Called before the first write. Until then a database that is a file need not exist.
    virtual void open_for_writing() {}

    virtual std::unique_ptr<Writer> write(const Destination& destination) = 0;
    /// What the user should know of the writers that it has opened.
    virtual Strings writing_notes() { return {}; }
};

using Connections = std::vector<std::shared_ptr<Connection>>;

}  // namespace rowhaul
