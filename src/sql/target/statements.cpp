#include "sql/target/statements.hpp"

#include "sql/target/merge/deletion.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {
namespace {

/// Returns how many rows each table had.
std::vector<std::uint64_t> delete_all_rows(Connection& database, std::span<const TableName> names) {
    const auto plans = collect(names, [&](const TableName& name) {
        TablePlan plan{.target = database.describe(name), .work = name, .staging_table = name};
        plan.target.include_children({names.begin(), names.end()});
        return plan;
    });
    std::deque<TableRun> tables;
    std::map<std::size_t, RowsToDelete> to_delete;
    Group all{.cyclic = true};
    for (const TablePlan& plan : plans) {
        all.tables.push_back(tables.size());
        to_delete[all.tables.back()] = {.table = &tables.emplace_back(plan, all.tables.back()),
                                        .condition = [](const std::string&) { return "1 = 1"; },
                                        .lasts = true,
                                        .hint = "list both tables in the clear step"};
    }
    Deletion deletion(database, {&all, 1}, to_delete);
    deletion.make_room();
    deletion.delete_rest();
    return collect(tables, [](const TableRun& table) { return table.rows.deleted; });
}

class SqlStatements : public StatementTarget {
public:
    explicit SqlStatements(SqlTarget& sql) : sql_(sql), connection_(*sql.connection()) {}

    std::string value_literal(Kind kind, std::string_view text) const override {
        return sql_.types().value_literal(kind, text);
    }
    void begin() override {
        connection_.open_for_writing();
        connection_.begin(Writes::user_tables);
    }
    void begin_load() override { sql_.begin_load(); }

    std::uint64_t execute(const std::string& sql, const Parameters& parameters) override {
        connection_.open_for_writing();
        if (parameters.empty()) return connection_.execute(sql);
        BoundSql bound = bind_parameters(sql_.types(), sql, parameters);
        bound.may_warn = true;
        return bound.values.empty() ? connection_.execute(bound.sql)
                                    : connection_.execute_bound(bound);
    }

    std::expected<std::uint64_t, Error> try_all(const Strings& statements) override {
        std::uint64_t rows = 0;
        const auto failure = try_step(connection_, [&] {
            for (const std::string& sql : statements) rows += connection_.execute(sql);
        });
        if (failure) return std::unexpected(*failure);
        return rows;
    }

    std::vector<std::uint64_t> clear(std::span<const TableName> tables) override {
        auto counts = delete_all_rows(connection_, tables);
        sql_.state().apply({.emptied = {tables.begin(), tables.end()}});
        return counts;
    }
    void commit() override { connection_.execute("COMMIT"); }

private:
    SqlTarget& sql_;
    Connection& connection_;
};

}  // namespace

std::shared_ptr<StatementTarget> statement_part(SqlTarget& target) {
    return std::make_shared<SqlStatements>(target);
}

}  // namespace rowhaul
