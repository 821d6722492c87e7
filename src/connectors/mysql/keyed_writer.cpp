#include "connectors/mysql/keyed_writer.hpp"

#include <numeric>

#include "base/fail.hpp"
#include "connectors/mysql/bound_rows.hpp"
#include "connectors/mysql/pipeline.hpp"
#include "connectors/mysql/writer.hpp"

namespace rowhaul::mysql {
namespace {

/// The server has room for 16,382, for all its sessions together.
constexpr std::size_t most_statements = 1000;

/// Its parameter is compared as a value of its own type, and not as a double.
bool is_found_exactly(const Column& column) {
    const Kind kind = column.type.kind;
    return kind == Kind::integer || kind == Kind::text || kind == Kind::binary ||
           kind == Kind::uuid || is_calendar(column.type);
}

std::string keyed_sql(const Dialect& dialect, const KeyedStatement& statement) {
    const Strings names = collect(statement.columns, &Column::name);
    const std::string table = dialect.qualified(statement.table.name);
    const auto equals = [&](const std::string& column) { return dialect.quote(column) + " = ?"; };
    const std::string same_key = join(statement.key, " AND ", equals);
    switch (statement.action) {
    case KeyedStatement::Action::remove:
        return formatted("DELETE FROM {} WHERE {}", table, same_key);
    case KeyedStatement::Action::update:
        return formatted(
            "UPDATE {} SET {} WHERE {}", table,
            join(std::span(names).first(names.size() - statement.key.size()), ", ", equals),
            same_key);
    default:
        return formatted("{}VALUES ({})", dialect.insert_into(statement.table.name, names),
                         join(Strings(names.size(), "?"), ","));
    }
}

/// The server runs a statement for each row: MariaDB from arrays, and MySQL as they stream in.
class RowStatements : public KeyedWriter {
public:
    RowStatements(Link& link, const MySqlDialect& dialect)
        : link_(link), dialect_(dialect), server_(dialect.server()) {}

    std::size_t most_rows() const override { return server_.mariadb ? 1000 : 100; }

    std::optional<std::size_t> prepare(const KeyedStatement& statement) override {
        const auto is_found = [&](const std::string& name) {
            return is_found_exactly(*statement.table.find(name));
        };
        if (statement.action == KeyedStatement::Action::insert_missing ||
            !std::ranges::all_of(statement.key, is_found) || statements_.size() == most_statements)
            return std::nullopt;
        try {
            statements_.emplace_back(link_.prepare(keyed_sql(dialect_, statement)),
                                     statement.columns);
        } catch (const Error& error) {
            // Other sessions may have used up the server's statements.
            if (error.kind() == ErrorKind::transient) throw;
            return std::nullopt;
        }
        return statements_.size() - 1;
    }

    void send(std::size_t number, const Batch& rows) override {
        const auto& [statement, columns] = statements_[number];
        if (rows.memory() + 64 * rows.rows * columns.size() > server_.max_packet / 2)
            fail("the rows are too large for one packet");
        const auto waiting = link_.wait();
        if (!pipeline_) pipeline_.emplace(link_);
        const std::size_t at_once = server_.mariadb ? rows.rows : 1;
        BoundRows bound(link_, columns);
        for (std::size_t first = 0; first < rows.rows; first += at_once) {
            bound.clear();
            for (std::size_t row = first; row < first + at_once; ++row) bound.add(rows, row);
            bound.bind(statement.get());
            pipeline_->send(statement.get());
        }
        executions_.push_back(rows.rows / at_once);
    }

    std::vector<std::uint64_t> finish() override {
        if (!pipeline_) return {};
        const auto waiting = link_.wait();
        Pipeline pipeline = std::move(*std::exchange(pipeline_, std::nullopt));
        const auto executions = std::exchange(executions_, {});
        const auto written = pipeline.finish();
        if (!written) fail("a statement failed, or changed a value");
        auto next = written->begin();
        return collect(executions, [&](std::size_t count) {
            const auto first = std::exchange(next, next + count);
            return std::reduce(first, next);
        });
    }

private:
    Link& link_;
    const Dialect& dialect_;
    const Server& server_;
    std::deque<std::pair<Prepared, std::vector<Column>>> statements_;
    std::optional<Pipeline> pipeline_;
    /// For each `send`.
    std::vector<std::size_t> executions_;
};

}  // namespace

std::shared_ptr<KeyedWriter> keyed_writer(Link& link, const MySqlDialect& dialect) {
    return std::make_shared<RowStatements>(link, dialect);
}

}  // namespace rowhaul::mysql
