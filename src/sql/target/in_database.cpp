#include "sql/target/in_database.hpp"

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "plan/job_rules.hpp"
#include "sql/target/insert_select.hpp"

namespace rowhaul {
namespace {

BoundSql statement_for(const Dialect& dialect, const TableRun& table) {
    Strings columns = collect(table.plan.written, &Column::name);
    Strings items = select_in_database(dialect, table.plan).value();
    if (table.has_positions()) {
        columns.emplace_back(position_column);
        items.push_back(dialect.row_counter());
    }
    BoundSql bound = select_statement(dialect, table.source, items);
    bound.sql.insert(0, dialect.insert_into(table.plan.first_stop(), columns));
    return bound;
}

/// Our own tables take NULL where the user's will not.
void require_values(Connection& target, const TablePlan& plan) {
    if (plan.exists && !plan.is_staged()) return;
    const Dialect& dialect = target.dialect();
    Strings doubts;
    for (std::size_t i = 0; i < plan.source.table.columns.size(); ++i) {
        if (plan.source.table.columns[i].nullable && !plan.written[i].nullable)
            doubts.push_back(dialect.is_null(dialect.quote(plan.written[i].name)));
    }
    if (!doubts.empty() &&
        target.finds(formatted("SELECT 1 FROM {} WHERE {}", dialect.qualified(plan.first_stop()),
                               join(doubts, " OR "))))
        fail(ErrorKind::bad_row, "a value is missing");
}

/// A load with a cursor goes straight to the user's table only if that was empty.
void observe_cursor(Run& run, TableRun& table, Connection& target) {
    const TablePlan& plan = table.plan;
    const Table arrived{.name = plan.first_stop(),
                        .columns = {plan.written[*plan.cursor]},
                        .partitioned = plan.target.partitioned};
    const auto reader = target.read({arrived}, run.budget.batch);
    while (const auto batch = reader->next()) table.cursor->observe((*batch)[0]);
}

std::uint64_t insert_rows(Run& run, TableRun& table, Connection& target) {
    const Dialect& dialect = target.dialect();

    try {
        target.execute_if_any(dialect.read_as_source(true));
        const std::uint64_t rows = target.execute_bound(statement_for(dialect, table));
        target.execute_if_any(dialect.read_as_source(false));
        require_values(target, table.plan);
        return rows;
    } catch (const Error& error) {
        if (error.is_outside_fault()) throw;
    }
    target.execute("ROLLBACK");
    run.retry.must_stream = true;
    throw StartOver();
}

}  // namespace

void fill_in_database(Run& run, TableRun& table, Connection& target) {
    run.observer.entered(table.number, Stage::loading);
    table.doing("writing the target", [&] {
        table.rows.read = insert_rows(run, table, target);
        if (table.cursor) observe_cursor(run, table, target);
    });
    if (table.plan.is_staged() && table.rows.read > 0) table.slices.push_back({0, table.rows.read});
    run.observer.advanced(table.number, table.rows.read);
    fail_point("segment-written");
}

}  // namespace rowhaul
