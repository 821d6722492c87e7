#include "sql/source/sql_source.hpp"

#include "base/format.hpp"
#include "data/expressions/column_references.hpp"
#include "sql/source/split.hpp"
#include "sql/target/state_table.hpp"

namespace rowhaul {
namespace {

class SqlSourceParts : public Splitter,
                       public CursorSource,
                       public QuerySource,
                       public ChecksumSource {
public:
    explicit SqlSourceParts(Connection& connection)
        : connection_(connection), dialect_(connection.dialect()) {}

    Split split(const Table& table, const Scan& scan, const SplitRequest& request) override {
        return find_split(connection_, table, scan, request);
    }

    Activity activity(std::span<const TableName> tables) override {
        return connection_.activity(tables);
    }
    std::optional<std::string> highest(const Scan& scan, const Column& column) override {
        const std::string aggregate = formatted("max({})", dialect_.quote(column.name));
        return connection_.query(select_statement(dialect_, scan, {aggregate})).at(0).cells[0];
    }

    std::vector<Column> describe(const std::string& query, const Parameters& parameters) override {
        return connection_.describe_query(
            select_statement(dialect_, {.query = query, .parameters = parameters}, {"*"}));
    }
    StatementResult run(const std::string& statement, const Parameters& parameters,
                        BatchLimits limits) override {
        return connection_.read_statement(statement, parameters, limits);
    }
    Type resolve_type(const std::string& native) override {
        return connection_.resolve_type(native);
    }

    std::string translate(const ForeignFilter& filter) const override {
        const std::string& sql = filter.text;
        const SqlSyntax& syntax = filter.origin.syntax;
        const auto tokens = tokenize(sql, syntax);
        const auto columns = column_references(tokens, syntax, SqlPiece::expression);
        std::string result;
        const char* copied = sql.data();
        for (const Token& token : tokens) {
            std::string replacement(token.text);
            if (token.type == Token::Type::name)
                replacement = dialect_.quote(token.content(syntax));
            if (token.type == Token::Type::string && filter.origin.engine != dialect_.can.engine &&
                (token.text[0] == '\'' || token.text[0] == '"')) {
                replacement = dialect_.literal(token.content(syntax));
            }
            const std::size_t at = &token - tokens.data();
            if (const auto place = std::ranges::contains(columns, at)
                                       ? match_name(token.content(syntax), filter.names)
                                       : std::nullopt) {
                replacement = dialect_.quote(filter.own_names[*place]);
            }
            result.append(copied, token.text.begin()).append(replacement);
            copied = token.text.end();
        }
        return result;
    }

    std::optional<Checksum> checksum(const Scan& scan) override {
        const MaybeSql sum = dialect_.checksum(scan.printed);
        if (!sum) return std::nullopt;
        Scan rows = scan;
        rows.printed.clear();
        const Row row =
            connection_.query(select_statement(dialect_, rows, {"count(*)", *sum})).at(0);
        return Checksum{static_cast<std::uint64_t>(row.integer(0)),
                        row.text(1).empty() ? 0 : pack(scan_number(row.text(1)).value(), 0)};
    }

private:
    Connection& connection_;
    const Dialect& dialect_;
};

}  // namespace

SqlSource::SqlSource(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {
    offer(std::shared_ptr<Splitter>(std::make_shared<SqlSourceParts>(*connection_)));
    offer(std::make_shared<StateTable>(*connection_));
}

std::unique_ptr<Reader> SqlSource::read(const Scan& scan, BatchLimits limits) {
    if (!scan.limit) return connection_->read(scan, limits);
    const Dialect& dialect = connection_->dialect();
    const std::string rows =
        formatted("SELECT {} {}", dialect.list(collect(scan.table.columns, &Column::name)),
                  from_and_where(dialect, scan));
    return connection_->read({.table = {.columns = scan.table.columns},
                              .query = dialect.limited(rows, *scan.limit, 0),
                              .parameters = scan.parameters},
                             limits);
}

std::uint64_t SqlSource::count(const Scan& scan) {
    if (!scan.limit) return count_rows(*connection_, scan);
    BoundSql bound = select_statement(connection_->dialect(), scan, {"1"});
    bound.sql = connection_->dialect().limited(bound.sql, *scan.limit, 0);
    return connection_->query(bound).size();
}

std::uint64_t count_rows(Connection& connection, const Scan& scan) {
    return connection.query(select_statement(connection.dialect(), scan, {"count(*)"}))
        .at(0)
        .integer(0);
}

}  // namespace rowhaul
