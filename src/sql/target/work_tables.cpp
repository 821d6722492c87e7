#include "sql/target/work_tables.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "base/units.hpp"
#include "plan/helper_names.hpp"
#include "plan/job_rules.hpp"
#include "sql/connection_parts.hpp"
#include "sql/target/in_database.hpp"
#include "sql/target/merge/staged_rows.hpp"
#include "sql/target/steps.hpp"
#include "sql/target/work_writers.hpp"

namespace rowhaul {
namespace {

/// For an error that does not say which.
std::string repeated_key(Connection& target, const NewTable& created) {
    const Dialect& dialect = target.dialect();
    const Strings key = created.table.key();
    const Rows found = target.query(
        dialect.limited(formatted("SELECT {0} FROM {1} GROUP BY {0} HAVING count(*) > 1",
                                  dialect.list(key), dialect.qualified(created.work)),
                        1, 0));
    Strings parts;
    for (std::size_t i = 0; i < key.size() && !found.empty(); ++i)
        parts.push_back(key[i] + "=" + found[0].text(i));
    return parts.empty() ? "" : ", such as " + join(parts, ", ");
}

std::string run_note(const Run& run) {
    const nlohmann::json note{
        {"format", ledger_format},
        {"source", run.sessions.ends().source->name()},
        {"tables",
         collect(run.tables, [](const TableRun& table) { return shown(table.plan.target.name); })},
        {"started", utc_stamp()}};
    return note.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

WorkTables::WorkTables(Run& run, SqlTarget& sql, CreatedObjects& created_objects)
    : run_(run),
      sql_(sql),
      inspector_(*run.inspector),
      created_objects_(created_objects),
      control_(*sql.builder()),
      dialect_(control_.dialect()),
      checkpoints_(dialect_, checkpoints_of(run.input())),
      prerequisites_(run, control_) {
    for (TableRun& table : run.tables) {
        if (table.plan.is_resumable()) tables_.push_back(&table);
    }
    // The largest first, so that none is left to run alone at the end.
    std::ranges::stable_sort(tables_, std::greater(), [](const TableRun* table) {
        return table->plan.source_table.estimated_bytes;
    });
    // The connection that holds the locks stays idle if it can, so that it ends with this process.
    if (tables_.empty() || !dialect_.can.parallel_writes || sql.is_in_load(control_)) return;
    // Far away, a third of the writers wait for an answer at any time. The memory budget has room.
    const std::size_t jobs = run.budget.jobs;
    const std::size_t count = inspector_.is_distant() && run.job.jobs == 0 ? jobs * 3 / 2 : jobs;
    opening_ = std::async(std::launch::async,
                          [&run, &sql, count] { return sql.open_more(run.sessions, count); });
}

const Connections& WorkTables::writers() {
    if (opening_.valid()) writers_ = opening_.get();
    if (writers_.empty()) writers_ = {sql_.builder()};
    return writers_;
}

bool WorkTables::tells_transactions(const TablePlan& plan) const {
    // Rejects need savepoints, each of which has a number of its own.
    return dialect_.physical_rows() != nullptr && !plan.is_staged() &&
           !inspector_.input().options.has_many_writers && !takes_rejects(plan.job) &&
           !sql_.is_in_load(*sql_.connection());
}

void WorkTables::split(TableRun& table, Source& source, const Budget& budget) const {
    const TablePlan& plan = table.plan;
    table.split = (tells_transactions(plan) ? split_in_any_order : split_rows)(
        source, plan.source_table, table.source, plan.job.split_by,
        budget.for_batches_of(plan.job.write_batch_rows));
}

void WorkTables::choose_locator(TableRun& table) const {
    const TablePlan& plan = table.plan;
    const auto same_order = [&](const std::string& name) {
        const auto& read = plan.source.table.columns;
        const auto column = std::ranges::find(read, name, &Column::name);
        if (column == read.end()) return false;
        // SQLite's integers are sure to be integers only as a rowid.
        const bool integer = column->type.kind == Kind::integer ||
                             (column->type.kind == Kind::dynamic && column->identity);
        const Type& written = plan.written[column - read.begin()].type;
        return integer && (written.kind == Kind::integer || written.kind == Kind::dynamic) &&
               !lower(written.native).contains("text");
    };
    const bool small =
        !plan.reads_chunks() || (table.split.chunks() == 1 && plan.source_table.estimated_rows &&
                                 !run_.budget.is_large(plan.source_table));
    if (plan.route == Route::kept_staging) {
        table.locator = plan.has_room ? Locator::position : Locator::whole;
    } else if (inspector_.input().options.has_many_writers) {
        // A shard commits whole chunks of one snapshot, so none is ever removed.
        table.locator = Locator::whole;
    } else if (!small && !table.split.columns.empty() &&
               std::ranges::all_of(table.split.columns, same_order)) {
        table.locator = Locator::range;
    } else if (!small && dialect_.hidden_row_id(plan.target)) {
        table.locator = Locator::row_id;
    } else if (!small && tells_transactions(plan)) {
        table.locator = Locator::transaction;
    } else {
        table.locator = small || !plan.has_room ? Locator::whole : Locator::position;
    }
}

NewTable WorkTables::new_table(const TableRun& table) const {
    NewTable created{table.plan.target, table.plan.work};
    for (const std::size_t column : table.zero_date_columns)
        created.table.find(table.plan.written[column].name)->nullable = true;
    return created;
}

void WorkTables::start(TableRun& table, Connection& target) {
    const TablePlan& plan = table.plan;
    const std::string id = table_id(plan.target.name);
    choose_locator(table);
    if (inspector_.exists(plan.first_stop())) drop_helpers(target, {&plan.first_stop(), 1});
    sql_.begin_step(target);
    if (resumption_->has_checkpoints()) checkpoints_.forget(target, id);
    if (plan.route == Route::kept_staging) {
        target.execute(dialect_.create_staging(plan.staging_table, plan.stored_columns(), false));
    } else if (plan.route == Route::swap) {
        target.part<TableSwapper>()->create_twin(plan.target, plan.work);
    } else {
        NewTable created = new_table(table);
        // `allow_zero_dates` waits for all other writers, and a shard's transactions are long.
        if (dialect_.drops_not_null() && !inspector_.input().options.has_many_writers) {
            for (Column& column : created.table.columns) column.nullable_while_loading = false;
        }
        if (table.has_positions())
            created.table.columns.push_back({position_column, dialect_.position_type()});
        execute_all(run_, target, dialect_.create(created), false);
    }
    sql_.commit_step(target, {checkpoints_.adding_note(id, table_note(ddl_by(dialect_), table))});
}

void WorkTables::prepare(const Budget& budget) {
    sweep_helpers(inspector_, control_);
    const auto outdated = prerequisites_.drop_outdated();
    prerequisites_.create(created_objects_.undo);
    if (tables_.empty()) return;
    created_objects_.tables.clear();
    for (const TableRun* table : tables_)
        extend(created_objects_.tables,
               {table->plan.work, {table->plan.work.schema, table->plan.staging_table.name}});
    created_objects_.tables.push_back(checkpoints_.name());

    Resumption& resumption = resumption_.emplace(run_, control_, checkpoints_);
    tables_[0]->doing("creating its work table", [&] {
        if (resumption.has_checkpoints()) return;
        if (inspector_.exists(checkpoints_.name())) checkpoints_.drop(control_);
        checkpoints_.create(control_);
        control_.execute(checkpoints_.adding_note("run", run_note(run_)));
    });
    std::vector<TableRun*> fresh;
    for (TableRun* table : tables_) {
        table->doing("taking over an interrupted run's rows", [&] {
            if (!table->plan.reads_chunks() || outdated.contains(table) ||
                !resumption.take_over(*table))
                fresh.push_back(table);
        });
    }
    created_objects_.has_parts = fresh.size() < tables_.size();
    run_.sessions.for_each(
        fresh.size(), inspector_.readers(), [&](std::size_t number, Source& source) {
            TableRun& table = *fresh[number];
            if (table.plan.reads_chunks())
                table.doing("reading the source", [&] { split(table, source, budget); });
        });
    // Replacing an earlier run's tables takes locks on the ledger and on their foreign keys.
    const bool in_parallel = fresh.size() > 1 && !resumption.has_checkpoints();
    run_.sessions.for_each(fresh.size(), in_parallel ? writers() : Connections{sql_.builder()},
                           [&](std::size_t number, Connection& target) {
                               fresh[number]->doing("creating it",
                                                    [&] { start(*fresh[number], target); });
                           });
    fail_point("created");
}

void WorkTables::fill() {
    if (tables_.empty()) return;
    if (tables_[0]->plan.runs_in_database()) {
        sql_.begin_step(control_);
        fill_in_database(run_, *tables_[0], control_);
        sql_.commit_step(control_);
    } else {
        const auto tasks = resumption_->remaining(tables_);
        WorkWriters(run_, sql_, checkpoints_, created_objects_, writers()).write_all(tasks);
    }
    fail_point("loaded");
}

void WorkTables::keep() {
    created_objects_.tables.clear();
    created_objects_.undo.clear();
}

void WorkTables::build() {
    if (tables_.empty()) return;
    run_.sessions.for_each(tables_.size(), writers(), [&](std::size_t number, Connection& target) {
        TableRun& table = *tables_[number];
        const TablePlan& plan = table.plan;
        run_.observer.entered(table.number, Stage::indexing);
        if (plan.route == Route::kept_staging)
            table.doing("", [&] { prepare_staging(target, plan.staging_table, plan.key); });
        if (plan.exists && plan.route != Route::swap) return;
        const NewTable created = new_table(table);
        Statements steps = dialect_.build(created);
        if (plan.route == Route::kept_staging) {
            table.doing("creating it", [&] {
                drop_helpers(target, {&plan.work, 1});
                execute_all(run_, target, dialect_.create(created), false);
                sql_.begin_step(target);
                StagedRows rows(run_, table, target);
                rows.settle();
                rows.apply();
                sql_.commit_step(target);
            });
        } else if (inspector_.exists(plan.work)) {
            const Table found = target.describe(plan.work);
            std::erase_if(steps, [&](const Statement& step) {
                return !step.index.empty() &&
                       (std::ranges::contains(found.indexes, step.index, &Index::name) ||
                        (found.primary_key && found.primary_key->name == step.index));
            });
        }
        table.doing("building its keys", [&] {
            // A small table's steps are not worth a durable commit each.
            const bool as_one = dialect_.can.transactional_ddl && !steps.empty() &&
                                plan.source_table.estimated_rows &&
                                !run_.budget.is_large(plan.source_table);
            try {
                if (as_one) sql_.begin_step(target);
                execute_all(run_, target, steps, as_one);
                if (as_one) sql_.commit_step(target);
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::duplicate) throw;
                fail(ErrorKind::final_duplicate,
                     "{}{}; choose which row wins with --on-duplicate skip or overwrite{}",
                     error.what(),
                     dialect_.sql_traits.names_duplicates ? "" : repeated_key(target, created),
                     run_.rejects.advice());
            }
        });
        fail_point("table-built");
    });
}

Statements WorkTables::publication() const {
    Statements steps = prerequisites_.publication();
    std::vector<NewTable> tables;
    for (const TableRun& table : run_.tables) {
        if (table.plan.exists) continue;
        tables.push_back(new_table(table));
        if (table.locator != Locator::position || table.plan.route == Route::kept_staging) continue;
        steps.push_back({dialect_.drop_column(table.plan.work, position_column)});
    }
    extend(steps, dialect_.publish(tables));
    return steps;
}

Statements WorkTables::removal() const {
    Statements steps;
    const auto drop = [&](const TableName& table) {
        steps.push_back({dialect_.drop_if_present(table)});
    };
    for (const TableRun* table : tables_) {
        const TablePlan& plan = table->plan;
        const TableName staging{plan.work.schema, plan.staging_table.name};
        if (plan.route == Route::kept_staging || inspector_.exists(staging)) drop(staging);
        // An earlier attempt may have meant to swap the table.
        if (plan.exists && plan.route != Route::swap && inspector_.exists(plan.work))
            drop(plan.work);
    }
    if (!tables_.empty()) drop(checkpoints_.name());
    return steps;
}

void WorkTables::analyze() {
    Strings statements;
    for (const TableRun& table : run_.tables) {
        const bool filled = table.plan.has_rows == false || table.plan.replaces_all();
        if (!filled || table.rows.read == 0 || table.plan.route == Route::changed_rows) continue;
        Table loaded = table.plan.target;
        loaded.estimated_rows = table.kept_rows();
        if (const MaybeSql sql = dialect_.analyze(loaded)) statements.push_back(*sql);
    }
    run_.sessions.for_each(statements.size(),
                           writers_.empty() ? Connections{sql_.builder()} : writers_,
                           [&](std::size_t number, Connection& target) {
                               try {
                                   target.execute(statements[number]);
                               } catch (const Error& error) {
                                   if (error.kind() != ErrorKind::permission) throw;
                               }
                           });
}

}  // namespace rowhaul
