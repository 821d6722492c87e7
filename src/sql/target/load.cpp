#include "sql/target/load.hpp"

#include "base/fail_point.hpp"
#include "sql/target/checked_rows.hpp"
#include "sql/target/resume/pending_publish.hpp"
#include "sql/target/sequences.hpp"
#include "sql/target/steps.hpp"
#include "sql/target/taken_names.hpp"
#include "sql/target/user_tables.hpp"
#include "sql/target/work_tables.hpp"

namespace rowhaul {
namespace {

class SqlLoad : public Load {
public:
    SqlLoad(Run& run, SqlTarget& sql, WorkTableRows rows)
        : run_(run),
          sql_(sql),
          target_(*sql.connection()),
          rows_(rows),
          as_one_(sql.types().can.transactional_ddl),
          created_objects_(history_of(run).created_objects),
          shortcuts_(run, sql),
          work_(run, sql, created_objects_),
          users_(run, sql, created_objects_, shortcuts_) {}

    void write() override {
        try {
            write_tables();
        } catch (const Error& error) {
            if (shortcuts_.may_have_caused(error) && !users_.cannot_start_over())
                run_.start_over_plainly();
            throw;
        }
    }

    void commit(const StateChanges& state) override {
        const Statements publication = work_.publication();
        if (run_.job.query.empty() && has_existing_table())
            execute_all(run_, target_, sequence_moves(run_, target_, run_.job.tables.empty()),
                        true);
        StateChanges now = state;
        const StateChanges later = take_late_cursors(now);
        sql_.state().apply(now);
        fail_point("before-publish");
        shortcuts_.swap();
        if (has_common_names(run_.plan)) require_free_names(target_, run_.input(), run_.plan);
        if (as_one_) {
            Statements steps = publication;
            extend(steps, work_.removal());
            publish_as_one(steps);
            shortcuts_.store_marks();
        } else if (!publication.empty()) {
            record_pending_publish(run_, target_, work_.checkpoints(), publication,
                                   work_.removal());
        }
        commit_transaction();
        if (!as_one_ && !publication.empty()) {
            publish_in_steps(publication);
            // Without its cursor, the next run would only read everything again.
            sql_.state().apply(later);
        }
        tidy_up();
    }

    void abort() override {
        run_.retry.past_return |= users_.cannot_start_over();
        for (const TableRun& table : run_.tables) {
            if (created_objects_.awaits_publication && table.plan.exists) continue;
            run_.report.tables[table.number].rows = {.read = table.committed,
                                                     .written = table.committed};
        }
    }

private:
    void write_tables() {
        if (rows_ == WorkTableRows::to_be_read) {
            work_.prepare(run_.budget);
            check_work_tables(&TargetChecks::try_out);
            work_.fill();
            confirm_samples(run_, ddl_by(target_.dialect()));
            check_work_tables(&TargetChecks::require);
        }
        users_.stage();
        if (!users_.needs_source()) run_.inspector->release_source();
        work_.build();
        for (const TableRun& table : run_.tables) {
            if (table.cursor || run_.job.new_files)
                sql_.state().create_table(*sql_.builder(), table.plan.work.schema);
        }
        users_.write();
        shortcuts_.count();
    }

    void check_work_tables(void (TargetChecks::*step)() const) const {
        for (const TableRun& table : run_.tables) {
            if (table.plan.is_resumable()) (TargetChecks(table, sql_.builder()).*step)();
        }
    }

    bool has_existing_table() const {
        return std::ranges::any_of(run_.plan.tables, &TablePlan::exists);
    }

    /// Those of new tables that are published only after the transaction.
    StateChanges take_late_cursors(StateChanges& state) const {
        StateChanges late;
        std::erase_if(state.stored, [&](const StateRow& row) {
            const bool is_late =
                !as_one_ && row.kind == cursor_kind && !run_.inspector->exists(row.table);
            if (is_late) late.stored.push_back(row);
            return is_late;
        });
        return late;
    }

    void publish_as_one(const Statements& steps) {
        try {
            in_context("publishing the tables", [&] { execute_all(run_, target_, steps, true); });
        } catch (const Error& error) {
            if (error.is_outside_fault()) throw;
            try {
                target_.execute("ROLLBACK");
            } catch (const Error&) {
                // The database has ended the transaction itself.
                run_.sessions.check();
            }
            require_free_names(target_, run_.input(), run_.plan);
            throw;
        }
    }

    /// The last step renames all tables at once.
    void publish_in_steps(const Statements& steps) {
        in_context("publishing the tables",
                   [&] { execute_all(run_, target_, {steps.begin(), steps.end() - 1}, false); });
        fail_point("before-rename");
        run_.sessions.shielded([&] { target_.execute(steps.back().sql); });
        fail_point("renamed");
    }

    void commit_transaction() {
        PendingCommit pending = pending_commit(run_, target_);
        const bool changes_user_tables =
            as_one_ || run_.input().options.in_transaction || has_existing_table();
        fail_point("before-commit");
        run_.sessions.shielded([&] {
            if (changes_user_tables) run_.retry.pending = std::move(pending);
            try {
                target_.execute("COMMIT");
                fail_point("committed");
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::transient) run_.retry.pending.reset();
                throw Error(error.kind(), std::string("committing: ") + error.what());
            }
        });
        run_.retry.pending.reset();
        if (!changes_user_tables) return;
        created_objects_.undo.clear();
        created_objects_.awaits_publication = true;
    }

    /// The rows are in, so nothing from here on fails the run.
    void tidy_up() {
        created_objects_.tables.clear();
        try {
            if (!as_one_) execute_all(run_, target_, work_.removal(), false);
            work_.analyze();
        } catch (const Error& error) {
            run_.note(formatted("the rows are loaded, but tidying up and analyzing stopped: {}",
                                error.what()));
        }
    }

    Run& run_;
    SqlTarget& sql_;
    Connection& target_;
    const WorkTableRows rows_;
    /// New tables are published within the transaction.
    const bool as_one_;
    CreatedObjects& created_objects_;
    Shortcuts shortcuts_;
    WorkTables work_;
    UserTables users_;
};

}  // namespace

std::unique_ptr<Load> begin_sql_load(Run& run, SqlTarget& target, WorkTableRows rows) {
    target.connection()->open_for_writing();
    return std::make_unique<SqlLoad>(run, target, rows);
}

}  // namespace rowhaul
