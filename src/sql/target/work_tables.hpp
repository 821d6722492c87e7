#pragma once

#include <atomic>
#include <future>

#include "sql/target/prerequisites.hpp"
#include "sql/target/resume/helper_tables.hpp"
#include "sql/target/resume/history.hpp"
#include "sql/target/resume/resume.hpp"
#include "sql/target/sql_target.hpp"

namespace rowhaul {

/// The tables that a run fills before it touches any of the user's.
class WorkTables {
public:
    WorkTables(Run& run, SqlTarget& sql, CreatedObjects& created_objects);

    /// Creates them, with chunks as `budget` cuts them, or takes over those of an interrupted run.
    void prepare(const Budget& budget);
    void fill();
    /// From now on they are worth more than a failed run's tidiness.
    void keep();
    /// Gives the new tables their keys and indexes.
    void build();
    /// The statements that make the new tables the user's.
    Statements publication() const;
    /// The statements that remove the ledger and the staging tables.
    Statements removal() const;
    void analyze();
    const Checkpoints& checkpoints() const { return checkpoints_; }

private:
    void start(TableRun& table, Connection& target);
    bool tells_transactions(const TablePlan& plan) const;
    void split(TableRun& table, Source& source, const Budget& budget) const;
    void choose_locator(TableRun& table) const;

    NewTable new_table(const TableRun& table) const;
    const Connections& writers();

    Run& run_;
    SqlTarget& sql_;
    const Inspector& inspector_;
    CreatedObjects& created_objects_;
    Connection& control_;
    const Dialect& dialect_;
    Checkpoints checkpoints_;
    Prerequisites prerequisites_;
    std::vector<TableRun*> tables_;
    std::optional<Resumption> resumption_;
    std::future<Connections> opening_;
    Connections writers_;
};

}  // namespace rowhaul
