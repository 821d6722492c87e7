#include "sql/target/repair.hpp"

#include "sql/target/merge/listed_rows.hpp"
#include "sql/target/user_tables.hpp"

namespace rowhaul {
namespace {

RowsToDelete extra_rows(Connection& target, TableRun& table, const Scan& compared,
                        const Repair::ReadRows& read) {
    const Dialect& dialect = target.dialect();
    const TablePlan& plan = table.plan;
    std::vector<Column> columns = plan.stored_columns();
    std::erase_if(columns, [&](const Column& column) {
        return !plan.key.empty() && !std::ranges::contains(plan.key, column.name);
    });
    const auto listed = std::make_shared<ListedRows>(target, plan, columns);
    const auto reader = read(columns);
    while (auto batch = reader->next()) listed->add(std::move(*batch));
    listed->finish();

    const bool identifies =
        plan.target.is_unique_on(plan.key) && std::ranges::none_of(columns, &Column::nullable);
    if (!identifies && !compared.filter.empty() && !compared.parameters.empty()) {
        fail(
            "it has no unique key, so extra rows can be deleted only with a --where that has no "
            "parameters");
    }
    const std::string filter =
        identifies || compared.filter.empty() ? "" : " AND (" + compared.filter + ")";
    // A collation could take a row that the repair inserts for one of these.
    const bool is_by_key = identifies && std::ranges::all_of(columns, [](const Column& column) {
                               return width_of(column.type) > 0 || column.type.kind == Kind::uuid;
                           });
    const auto condition = [=, &dialect, key = plan.key](const std::string& row) {
        if (is_by_key) return listed->has_key_of(row);
        const std::string extras = listed->name_for(row);
        if (!identifies)
            return formatted("{0} IN (SELECT {0} FROM {1}){2}", dialect.fingerprint(columns),
                             extras, filter);
        return formatted("EXISTS (SELECT 1 FROM {} _s WHERE {} AND {})", extras,
                         dialect.matching(row, key, "_s", key), dialect.identical(row, columns));
    };
    return {&table,
            condition,
            identifies,
            "",
            "repair that table in the same run, or delete its rows first",
            is_by_key};
}

class SqlRepair : public Repair {
public:
    SqlRepair(Run& run, SqlTarget& sql) : run_(run), sql_(sql) {}

    void delete_rows(TableRun& table, const Scan& compared, const ReadRows& read) override {
        to_delete_.emplace(table.number, extra_rows(*sql_.connection(), table, compared, read));
    }
    void write() override {
        CreatedObjects created_objects;
        Shortcuts none(run_, sql_);
        UserTables users(run_, sql_, created_objects, none);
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
