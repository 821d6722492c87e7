#include "sql/target/repair.hpp"

#include "sql/target/user_tables.hpp"

namespace rowhaul {
namespace {

/// Copies what identifies the rows into a temporary table.
void stage_rows(Connection& target, Reader& rows, const std::vector<Column>& columns,
                const TableName& staging) {
    const Dialect& dialect = target.dialect();
    target.execute(dialect.create_staging(staging, columns, true));
    Destination destination{.table = staging, .columns = columns};
    destination.columns.push_back(dialect.written_position());
    const auto writer = target.write(destination);
    std::int64_t staged = 0;
    while (auto batch = rows.next()) {
        auto positions = std::make_shared<Values>(sizeof staged);
        for (std::size_t row = 0; row < batch->rows; ++row) positions->push(staged++);
        batch->columns.push_back(std::move(positions));
        if (batch->rows > 0) writer->write({&*batch, 1});
    }
}

RowsToDelete extra_rows(Connection& target, TableRun& table, const Scan& compared,
                        const Repair::ReadRows& read) {
    const Dialect& dialect = target.dialect();
    const TablePlan& plan = table.plan;
    std::vector<Column> columns = plan.stored_columns();
    std::erase_if(columns, [&](const Column& column) {
        return !plan.key.empty() && !std::ranges::contains(plan.key, column.name);
    });
    const TableName staging{"", plan.work.name + "_x"};
    // MySQL cannot name a temporary table twice in a statement.
    const TableName twin{"", plan.work.name + "_y"};
    stage_rows(target, *read(columns), columns, staging);
    target.execute(dialect.create_staging(twin, columns, true));
    target.execute(formatted("INSERT INTO {} SELECT * FROM {}", dialect.qualified(twin),
                             dialect.qualified(staging)));
    prepare_staging(target, staging, plan.key);
    prepare_staging(target, twin, plan.key);

    const bool identifies =
        plan.target.is_unique_on(plan.key) && std::ranges::none_of(columns, &Column::nullable);
    if (!identifies && !compared.filter.empty() && !compared.parameters.empty()) {
        fail(
            "it has no unique key, so extra rows can be deleted only with a --where that has no "
            "parameters");
    }
    const std::string filter =
        identifies || compared.filter.empty() ? "" : " AND (" + compared.filter + ")";
    const auto condition = [=, &dialect, key = plan.key](const std::string& row) {
        const std::string extras = dialect.qualified(row == "_c" ? twin : staging);
        if (!identifies)
            return formatted("{0} IN (SELECT {0} FROM {1}){2}", dialect.fingerprint(columns),
                             extras, filter);
        return formatted("EXISTS (SELECT 1 FROM {} _s WHERE {} AND {})", extras,
                         dialect.matching(row, key, "_s", key), dialect.identical(row, columns));
    };
    return {&table, condition, identifies, "",
            "repair that table in the same run, or delete its rows first"};
}

class SqlRepair : public Repair {
public:
    SqlRepair(Run& run, SqlTarget& sql) : run_(run), sql_(sql) {}

    void delete_rows(TableRun& table, const Scan& compared, const ReadRows& read) override {
        to_delete_.emplace(table.number, extra_rows(*sql_.connection(), table, compared, read));
    }
    void write() override {
        CreatedObjects created_objects;
        UserTables users(run_, sql_, created_objects);
        users.delay_checks();
        users.stage();
        users.write(std::move(to_delete_));
    }
    void commit(const StateChanges& state) override {
        sql_.state().apply(state);
        run_.sessions.shielded([&] { sql_.connection()->execute("COMMIT"); });
    }

private:
    Run& run_;
    SqlTarget& sql_;
    std::map<std::size_t, RowsToDelete> to_delete_;
};

class SqlRepairTarget : public RepairTarget {
public:
    explicit SqlRepairTarget(SqlTarget& sql) : sql_(sql) {}
    std::unique_ptr<Repair> begin_repair(Run& run) override {
        return std::make_unique<SqlRepair>(run, sql_);
    }

private:
    SqlTarget& sql_;
};

}  // namespace

std::shared_ptr<RepairTarget> repair_part(SqlTarget& target) {
    return std::make_shared<SqlRepairTarget>(target);
}

}  // namespace rowhaul
