#include "select/split_reader.hpp"

#include "core/channel.hpp"
#include "core/format.hpp"
#include "engine/split.hpp"
#include "values/decimal.hpp"

namespace rowhaul {
namespace {

/// Equal steps of an integer column. Unlike quantiles, they need no sort of all the rows.
std::optional<Split> even_split(Connection& source, const Selection& rows, const std::string& name,
                                std::size_t parts) {
    const Column* column = rows.table.find(name);
    if (column == nullptr || column->type.kind != Kind::integer) return std::nullopt;
    const Dialect& dialect = source.dialect();
    const std::string sql = formatted("SELECT min({0}), max({0}) {1}", dialect.quote(name),
                                      from_and_where(dialect, rows));
    const Row ends = source.query(bind_parameters(dialect, sql, rows.parameters)).at(0);
    const Int128 low = ends.integer(0);
    const Int128 span = ends.integer(1) - low + 1;
    Split split{.columns = {name}, .null_chunk = true};
    for (std::size_t i = 1; i < parts; ++i)
        split.bounds.push_back({std::to_string(static_cast<std::int64_t>(low + span * i / parts))});
    return split;
}

class SplitReader : public Reader {
public:
    SplitReader(Sessions& sessions, Connections readers, std::vector<Selection> ranges,
                BatchLimits limits)
        : sessions_(sessions),
          readers_(std::move(readers)),
          ranges_(std::move(ranges)),
          limits_(limits),
          batches_(2 * readers_.size()),
          thread_([this] { read_all(); }) {}

    std::optional<Batch> next() override {
        auto batch = batches_.pop(sessions_.token());
        sessions_.check();
        return std::move(batch).value();
    }

private:
    void read_all() {
        try {
            sessions_.for_each(ranges_.size(), readers_,
                               [&](std::size_t range, Connection& source) {
                                   const auto reader = source.read(ranges_[range], limits_);
                                   while (auto batch = reader->next()) {
                                       batches_.push(std::move(batch), sessions_.token());
                                       sessions_.check();
                                   }
                               });
        } catch (...) {
            sessions_.stop(current_error());
        }
        batches_.post(std::nullopt);
    }

    Sessions& sessions_;
    Connections readers_;
    std::vector<Selection> ranges_;
    BatchLimits limits_;
    Channel<std::optional<Batch>> batches_;
    std::jthread thread_;
};

}  // namespace

std::vector<Selection> ranges_of(Connection& source, const Query& query, const Budget& budget) {
    const Dialect& dialect = source.dialect();
    Selection rows{.query = query.sql, .parameters = query.params};
    Table& table = rows.table;
    table.columns = source.describe_query(
        bind_parameters(dialect, "SELECT * " + from_and_where(dialect, rows), query.params));
    auto split = even_split(source, rows, query.split_by, budget.jobs);
    if (!split) split = split_rows(source, table, rows, query.split_by, budget);
    for (Column& column : table.columns) column.type = dialect.portable_type(column.type);
    std::vector<Selection> ranges;
    ranges.reserve(split->chunks());
    for (std::size_t chunk = 0; chunk < split->chunks(); ++chunk)
        ranges.push_back(rows.where(split->condition(dialect, chunk)));
    return ranges;
}

std::unique_ptr<Reader> read_ranges(Sessions& sessions, Connections readers,
                                    std::vector<Selection> ranges, BatchLimits limits) {
    return std::make_unique<SplitReader>(sessions, std::move(readers), std::move(ranges), limits);
}

}  // namespace rowhaul
