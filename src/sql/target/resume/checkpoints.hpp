#pragma once

#include <map>

#include "pipeline/resuming.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// A table in the target that lists what a run's work tables hold. It changes in the same
/// transactions as they do. Besides checkpoints it has notes: JSON texts, under a table's id or
/// "run".
class Checkpoints {
public:
    Checkpoints(const Dialect& dialect, TableName name)
        : dialect_(dialect), name_(std::move(name)) {}

    const TableName& name() const { return name_; }
    void create(Connection& target) const;
    void drop(Connection& target) const;
    /// Returns once transactions that a dead run left open have ended.
    void await_writers(Connection& target) const;

    std::map<std::string, std::string> notes(Connection& target) const;
    void set_note(Connection& target, const std::string& subject, const std::string& text) const;
    /// By table id, each in the order of its rows.
    std::map<std::string, std::vector<Checkpoint>> saved(Connection& target) const;
    std::uint64_t stored_rows(Connection& target) const;
    /// These two give SQL, so that it can travel with a COMMIT.
    std::string adding(const std::string& table, const Checkpoint& checkpoint,
                       bool with_transaction = false) const;
    std::string adding_note(const std::string& subject, const std::string& text) const;
    /// Gives a checkpoint that was added empty its counts.
    void complete(Connection& target, const std::string& table, const Checkpoint& checkpoint) const;
    void remove(Connection& target, const std::string& table,
                std::span<const Checkpoint> saved) const;
    /// Removes the subject's note and checkpoints.
    void forget(Connection& target, const std::string& subject) const;

private:
    std::string table() const { return dialect_.qualified(name_); }

    const Dialect& dialect_;
    TableName name_;
};

/// A ledger of format 1 has no Locator::transaction, and reads the same.
constexpr int ledger_format = 2;

}  // namespace rowhaul
