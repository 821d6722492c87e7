#include "sql/source/sql_source.hpp"

#include "base/format.hpp"
#include "sql/source/split.hpp"
#include "sql/target/state_table.hpp"

namespace rowhaul {
namespace {

Scan unprinted(Scan scan) {
    scan.printed.clear();
    return scan;
}

/// Turns the bytes of the second column into numbers.
class LocationReader : public Reader {
public:
    explicit LocationReader(std::unique_ptr<Reader> rows) : rows_(std::move(rows)) {}

    std::optional<Batch> next() override {
        auto batch = rows_->next();
        if (!batch) return batch;
        auto numbers = std::make_shared<Values>(sizeof(std::uint64_t));
        for (std::size_t row = 0; row < batch->rows; ++row) {
            std::uint64_t number = 0;
            for (const unsigned char byte : (*batch)[1].bytes(row)) number = number << 8 | byte;
            numbers->push(number);
        }
        batch->columns[1] = std::move(numbers);
        return batch;
    }

private:
    std::unique_ptr<Reader> rows_;
};

class SqlSourceParts : public Splitter,
                       public FilterSource,
                       public CursorSource,
                       public QuerySource,
                       public ChecksumSource,
                       public LocatingSource,
                       public ObjectSource {
public:
    explicit SqlSourceParts(QueryConnection& connection)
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
        return respelt(filter, dialect_);
    }

    std::vector<SourceObject> objects() override { return connection_.objects(); }
    std::vector<Prerequisite> needs_of(const TableName& table) override {
        return connection_.needs_of(table);
    }

    std::optional<Checksum> checksum(const Scan& scan) override {
        const MaybeSql hash = dialect_.row_hash(scan.printed);
        if (!hash) return std::nullopt;
        return checksum_in(connection_
                               .query(select_statement(dialect_, unprinted(scan),
                                                       {"count(*)", "sum(" + *hash + ")"}))
                               .at(0));
    }

    std::optional<Checksum> checksum_of_first(const Scan& scan, const Strings& key) override {
        const std::string rows = formatted("SELECT {} {} ORDER BY {}",
                                           dialect_.list(collect(scan.printed, &Column::name)),
                                           from_and_where(dialect_, scan), dialect_.list(key));
        return checksum({.query = dialect_.limited(rows, 3000, 0),
                         .parameters = scan.parameters,
                         .printed = scan.printed});
    }

    bool locates(const Scan& scan) const override {
        return dialect_.physical_rows() != nullptr && scan.table.pages > 0 && scan.query.empty() &&
               !scan.table.includes_children();
    }

    std::unique_ptr<Reader> read_hashes(const Scan& scan, BatchLimits limits) override {
        const Column hash{"_hash", dialect_.position_type()};
        const Column place = dialect_.physical_rows()->row_location();
        const std::string rows =
            formatted("SELECT {} AS _hash, {} {}", dialect_.row_hash(scan.printed).value(),
                      place.name, from_and_where(dialect_, scan));
        return std::make_unique<LocationReader>(connection_.read(
            {.table = {.columns = {hash, place}}, .query = rows, .parameters = scan.parameters},
            limits));
    }

    Scan at(Scan scan, std::span<const std::uint64_t> locations) const override {
        scan.filter = dialect_.physical_rows()->is_at(locations);
        return scan;
    }

private:
    QueryConnection& connection_;
    const QuerySyntax& dialect_;
};

}  // namespace

QueryingSource::QueryingSource(std::shared_ptr<QueryConnection> connection)
    : connection_(std::move(connection)) {
    offer(std::shared_ptr<Splitter>(std::make_shared<SqlSourceParts>(*connection_)));
}

SqlSource::SqlSource(std::shared_ptr<Connection> connection)
    : QueryingSource(connection), connection_(std::move(connection)) {
    offer(std::make_shared<StateTable>(*connection_));
}

std::unique_ptr<Reader> QueryingSource::read(const Scan& scan, BatchLimits limits) {
    if (!scan.limit) return connection_->read(scan, limits);
    const QuerySyntax& dialect = connection_->dialect();
    const std::string rows =
        formatted("SELECT {} {}", dialect.list(collect(scan.table.columns, &Column::name)),
                  from_and_where(dialect, scan));
    return connection_->read({.table = {.columns = scan.table.columns},
                              .query = dialect.limited(rows, *scan.limit, 0),
                              .parameters = scan.parameters},
                             limits);
}

std::uint64_t QueryingSource::count(const Scan& scan) {
    if (!scan.limit) return count_rows(*connection_, scan);
    BoundSql bound = select_statement(connection_->dialect(), scan, {"1"});
    bound.sql = connection_->dialect().limited(bound.sql, *scan.limit, 0);
    return connection_->query(bound).size();
}

Checksum checksum_in(const Row& row) {
    return {static_cast<std::uint64_t>(row.integer(0)),
            row.text(1).empty() ? 0 : pack(scan_number(row.text(1)).value(), 0)};
}

std::uint64_t count_rows(QueryConnection& connection, const Scan& scan) {
    return connection.query(select_statement(connection.dialect(), scan, {"count(*)"}))
        .at(0)
        .integer(0);
}

}  // namespace rowhaul
