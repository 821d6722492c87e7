#include "connectors/postgres/keyed_writer.hpp"

#include <deque>

#include "connectors/postgres/column_arrays.hpp"
#include "connectors/postgres/pipeline.hpp"

namespace rowhaul::postgres {
namespace {

std::string keyed_sql(const Dialect& dialect, const KeyedStatement& statement,
                      const std::string& query) {
    using enum KeyedStatement::Action;
    const Table& table = statement.table;
    const Strings names = collect(statement.columns, &Column::name);
    const std::string same_key = dialect.matching("_t", statement.key, "_s", statement.key);
    const auto assignment = [&](const std::string& column) {
        return formatted("{0} = _s.{0}", dialect.quote(column));
    };
    switch (statement.action) {
    case remove:
        return formatted("DELETE FROM {} _t USING ({}) _s WHERE {}", dialect.own_rows(table), query,
                         same_key);
    case update:
        return formatted(
            "UPDATE {} _t SET {} FROM ({}) _s WHERE {}", dialect.own_rows(table),
            join(std::span(names).first(names.size() - statement.key.size()), ", ", assignment),
            query, same_key);
    case insert: return dialect.insert_into(table.name, names) + query;
    case insert_missing:
        return formatted("{}SELECT * FROM ({}) _s WHERE NOT EXISTS (SELECT FROM {} _t WHERE {})",
                         dialect.insert_into(table.name, names), query, dialect.own_rows(table),
                         same_key);
    }
    std::unreachable();
}

class ArrayStatements : public KeyedWriter {
public:
    ArrayStatements(Link& link, const Dialect& dialect) : link_(link), dialect_(dialect) {}

    std::optional<std::size_t> prepare(const KeyedStatement& statement) override {
        ColumnArrays arrays(link_, dialect_, statement.table.name, statement.columns);
        std::string sql = keyed_sql(dialect_, statement, arrays.query());
        statements_.push_back({std::move(arrays), std::move(sql),
                               statement.action >= KeyedStatement::Action::insert});
        return statements_.size() - 1;
    }

    void send(std::size_t number, const Batch& rows) override {
        Prepared& statement = statements_[number];
        statement.arrays.clear();
        statement.arrays.add(rows, 0, rows.rows);
        if (!pipeline_) begin();
        statement.arrays.send(
            *pipeline_, pipeline_->prepare(statement.sql, statement.arrays.parameter_types()));

        if (!statement.inserts) return;
        statement.inserted += rows.rows;
        if (statement.inserted < statement.replan_at) return;
        statement.replan_at = 8 * statement.inserted;
        has_outgrown_plans_ = true;
    }

    std::vector<std::uint64_t> finish() override {
        if (!pipeline_) return {};
        const auto pipeline = std::move(pipeline_);
        pipeline->plan_lookups(false);
        return collect(pipeline->finish(),
                       [](const Result& result) { return rows_written(result.get()); });
    }

private:
    void begin() {
        pipeline_ = std::make_unique<Pipeline>(link_);
        pipeline_->plan_lookups(true);
        // A plan for a table that was all but empty may still read it whole.
        if (std::exchange(has_outgrown_plans_, false)) pipeline_->send({"DISCARD PLANS"}, false);
    }

    struct Prepared {
        ColumnArrays arrays;
        std::string sql;
        bool inserts;
        std::uint64_t inserted = 0;
        std::uint64_t replan_at = 200;
    };

    Link& link_;
    const Dialect& dialect_;
    std::deque<Prepared> statements_;
    std::unique_ptr<Pipeline> pipeline_;
    bool has_outgrown_plans_ = false;
};

}  // namespace

std::shared_ptr<KeyedWriter> keyed_writer(Link& link, const Dialect& dialect) {
    return std::make_shared<ArrayStatements>(link, dialect);
}

}  // namespace rowhaul::postgres
