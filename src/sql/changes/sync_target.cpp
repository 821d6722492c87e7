#include "sql/changes/sync_target.hpp"

#include "base/fail_point.hpp"
#include "sql/changes/cascade_applier.hpp"
#include "sql/changes/constraints.hpp"
#include "sql/changes/table_applier.hpp"
#include "sql/changes/target_checks.hpp"
#include "sql/target/sequences.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {
namespace {

/// Applies each step table by table, and then its cascades, all in one transaction.
class SqlChanges : public ChangeTarget {
public:
    SqlChanges(SqlTarget& sql, const ChangeRequest& request)
        : sql_(sql),
          target_(*sql.connection()),
          set_(request.set),
          cascades_(target_, set_, request.sort_keys) {
        for (OwnRows* own : request.own_rows)
            tables_.emplace_back(target_, set_.tables[tables_.size()], tables_.size(), *own,
                                 request.rejects);
    }

    void apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) override {
        if (!std::exchange(is_open_, true)) target_.begin(Writes::changes);
        for (const ChangeRound& round : group.rounds) {
            for (const auto& [number, net] : round.tables)
                apply_to(number, net, group.tables.at(number), counts[number]);
            for (const auto& [number, rows] : cascades_.apply(round, group))
                tables_[number].count_deleted(rows);
        }
    }
    void check_not_emptied(std::size_t table) override { tables_[table].check_not_emptied(); }

    std::int64_t highest(std::size_t table, const Column& column) override {
        const Dialect& dialect = sql_.types();
        return target_
            .query(formatted("SELECT max({}) FROM {}", dialect.quote(column.name),
                             dialect.own_rows(set_.tables[table].plan->target)))
            .at(0)
            .integer(0);
    }

    void commit(const StateChanges& state) override {
        sql_.state().apply(state);
        in_context("committing changes", [&] { target_.execute("COMMIT"); });
        is_open_ = false;
    }

private:
    void apply_to(std::size_t table, const NetChanges& net, const ChangeGroup::Rows& rows,
                  RowCounts& counts) {
        try {
            tables_[table].apply(net, rows.before, rows.after, counts);
        } catch (const Error& error) {
            if (std::string_view(error.what()).starts_with("table ")) throw;
            fail(error.kind(), "table {}: applying changes: {}",
                 shown(set_.tables[table].plan->target.name), error.what());
        }
        fail_point("changes-applied");
    }

    SqlTarget& sql_;
    Connection& target_;
    const SyncedSet& set_;
    std::deque<TableApplier> tables_;
    CascadeApplier cascades_;
    bool is_open_ = false;
};

class SqlSyncTarget : public SyncTarget {
public:
    explicit SqlSyncTarget(SqlTarget& sql)
        : sql_(sql), target_(*sql.connection()), as_one_(sql.types().can.transactional_ddl) {}

    Strings problems(const SyncedSet& set, const SyncedTable& table,
                     bool owed_constraints) override {
        return target_problems(target_, set, table, owed_constraints);
    }
    void add_partitions(Run& run, const TableInput& table) override {
        rowhaul::add_partitions(run, target_, table);
    }
    std::unique_ptr<ChangeTarget> open(const ChangeRequest& request) override {
        return std::make_unique<SqlChanges>(sql_, request);
    }
    void defer_constraints(Plan& plan) const override { put_off_constraints(plan, sql_.types()); }

    Strings add_constraints(Run& run, const Plan& designed, const StateChanges& first) override {
        Statements statements = owed_constraints(sql_.types(), designed, run.plan);
        if (as_one_) target_.begin(Writes::user_tables);
        sql_.state().apply(first);
        // What is left behind from here on is a failure.
        Strings earlier = std::exchange(run.report.left_behind, {});
        for (const TablePlan& table : run.plan.tables)
            extend(statements, sql_.types().continue_identities(with_next_ids(table)));
        try {
            extend(statements, sequence_moves(run, target_, true));
            execute_all(run, target_, statements, as_one_);
        } catch (const Error& error) {
            if (error.is_outside_fault()) throw;
            run.leave_behind(error.what());
        }
        return std::exchange(run.report.left_behind, std::move(earlier));
    }

    void commit_constraints(const StateChanges& state) override {
        sql_.state().apply(state);
        if (as_one_) target_.execute("COMMIT");
    }
    void drop_constraints(Run& run, const Plan& designed) override {
        take_back_constraints(target_, designed, run.input());
    }

private:
    SqlTarget& sql_;
    Connection& target_;
    const bool as_one_;
};

}  // namespace

std::shared_ptr<SyncTarget> sync_part(SqlTarget& target) {
    return std::make_shared<SqlSyncTarget>(target);
}

}  // namespace rowhaul
