#include "sql/source/split.hpp"

#include "base/fail.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul {
namespace {

class RangeFinder {
public:
    RangeFinder(QueryConnection& source, const Table& table, const Scan& rows,
                const SplitRequest& request)
        : source_(source),
          dialect_(source.dialect()),
          table_(table),
          rows_(rows),
          request_(request),
          chunk_rows_(request.chunk_rows),
          chunks_((table.estimated_rows.value_or(0) + chunk_rows_ / 2) / chunk_rows_) {}

    Split by_column(const std::string& name) {
        const Strings names = collect(table_.columns, &Column::name);
        const auto place = match_name(name, names);
        if (!place)
            fail("--split-by names {}, which is not a column{}", name, suggestion(name, names));
        key_ = {table_.columns[*place]};
        if (!dialect_.literal_of(key_[0])) {
            fail("--split-by cannot use {}, of type {}; choose a number, date or short text", name,
                 key_[0].type.native);
        }
        if (request_.takes_equal_steps && key_[0].type.kind == Kind::integer)
            return in_equal_steps();
        const bool indexed = table_.primary_key && table_.key()[0] == key_[0].name;
        if (indexed && chunks_ > 1) return by_key();
        // Each chunk may run the whole query again, so there are few.
        return {{key_[0].name}, quantiles(rows_, "", 2 * request_.readers), key_[0].nullable};
    }

    Split as_suits() {
        key_ = table_.row_locator
                   ? std::vector{*table_.row_locator}
                   : collect(source_.range_columns(table_),
                             [&](const std::string& name) { return *table_.find(name); });
        const auto unfit = [&](const Column& column) {
            return column.nullable || !dialect_.literal_of(column);
        };
        key_.erase(std::ranges::find_if(key_, unfit), key_.end());
        return key_.empty() ? by_pages() : by_key();
    }

private:
    Strings names() const { return collect(key_, &Column::name); }
    std::string literals() const {
        return join(key_, ", ", [&](const Column& column) { return *dialect_.literal_of(column); });
    }
    static Strings texts(const Row& row) {
        return collect(row.cells, [](const auto& cell) { return cell.value(); });
    }

    /// Unlike quantiles, they need no sort of all the rows.
    Split in_equal_steps() {
        const std::string ends = formatted("min({0}), max({0})", dialect_.quote(key_[0].name));
        const Row row = source_.query(select_statement(dialect_, rows_, {ends})).at(0);
        return {names(), steps(row.integer(0), row.integer(1), request_.readers), true};
    }

    static std::vector<Strings> steps(Int128 low, Int128 high, std::uint64_t parts) {
        std::vector<Strings> bounds;
        for (std::uint64_t i = 1; i < parts; ++i)
            bounds.push_back(
                {std::to_string(static_cast<std::int64_t>(low + (high - low + 1) * i / parts))});
        return bounds;
    }

    Split by_pages() const {
        Split split;
        const std::uint64_t step = std::max(table_.pages / std::max(chunks_, 1UL), 1UL);
        for (std::uint64_t page = step; page + step / 2 < table_.pages; page += step)
            split.bounds.push_back({std::to_string(page)});
        return split;
    }

    Split by_key() {
        if (auto even = by_arithmetic()) return *even;
        if (!dialect_.sample(1)) return {names(), walk(), key_[0].nullable};
        // Enough pages that their order on disk does not skew the bounds.
        const double pages = static_cast<double>(table_.estimated_bytes) / 8192 + 1;
        const double share = std::min(40.0 * static_cast<double>(chunks_) / pages, 1.0);
        return {names(), quantiles({table_}, *dialect_.sample(share), chunks_), key_[0].nullable};
    }

    /// Equal steps, if the first column is an integer with few gaps.
    std::optional<Split> by_arithmetic() {
        const Type& type = key_[0].type;
        if ((type.element ? type.element->kind : type.kind) != Kind::integer) return std::nullopt;
        // One at a time, since only then does every database use the index.
        const auto end = [&](std::string_view aggregate) {
            const std::string sql =
                formatted("SELECT {}({}) FROM {}", aggregate, dialect_.quote(key_[0].name),
                          dialect_.own_rows(table_));
            return to_integer(source_.query(sql).at(0).text(0));
        };
        const auto low = end("min");
        const auto high = end("max");
        if (!low || !high) return std::nullopt;
        const Int128 span = Int128{*high} - *low + 1;
        const Int128 rows = *table_.estimated_rows;
        if (span > rows * 4 || span < rows / 16 || span < chunks_) return std::nullopt;
        return Split{{key_[0].name}, steps(*low, *high, chunks_), key_[0].nullable};
    }

    std::vector<Strings> quantiles(Scan rows, const std::string& sample, std::uint64_t parts) {
        rows.range = KeyRange{{key_[0].name}};
        const auto ask = [&](const std::string& sql) {
            return collect(source_.query(bind_parameters(dialect_, sql, rows.parameters)), texts);
        };
        const std::string keys = dialect_.list(names());
        const std::string from = from_and_where(dialect_, rows, sample);
        std::vector<Strings> bounds;
        if (dialect_.sql_traits.window_functions) {
            bounds =
                ask(formatted("SELECT {0} FROM (SELECT {1}, row_number() OVER (ORDER BY {1}) AS "
                              "_n, count(*) OVER () "
                              "AS _total {2}) _r WHERE _n > 1 AND {4} < {3} ORDER BY _n",
                              literals(), keys, from, parts,
                              dialect_.remainder(formatted("(_n - 1) * {}", parts), "_total")));
        } else {
            const std::uint64_t total =
                to_integer(ask("SELECT count(*) " + from).at(0).at(0)).value();
            const std::string sorted =
                formatted("SELECT {} FROM (SELECT {} {}) _r ORDER BY {}", literals(), keys, from,
                          dialect_.list(names(), "_r."));
            // Each bound costs a sort.
            parts = std::min({parts, total, 32UL});
            for (std::uint64_t i = 1; i < parts; ++i)
                extend(bounds, ask(dialect_.limited(sorted, 1, total * i / parts)));
        }
        bounds.erase(std::ranges::unique(bounds).begin(), bounds.end());
        return bounds;
    }

    /// Steps through the key's index.
    std::vector<Strings> walk() {
        std::vector<Strings> bounds;
        while (true) {
            const std::string after =
                bounds.empty() ? "" : " WHERE " + condition_of(dialect_, {names(), bounds.back()});
            const Rows next = source_.query(dialect_.limited(
                formatted("SELECT {} FROM {} _t{} ORDER BY {}", literals(),
                          dialect_.own_rows(table_), after, dialect_.list(names(), "_t.")),
                1, chunk_rows_));
            if (next.empty() || (!bounds.empty() && texts(next[0]) == bounds.back())) return bounds;
            bounds.push_back(texts(next[0]));
        }
    }

    QueryConnection& source_;
    const QuerySyntax& dialect_;
    const Table& table_;
    const Scan& rows_;
    const SplitRequest& request_;
    std::uint64_t chunk_rows_;
    std::uint64_t chunks_;
    std::vector<Column> key_;
};

}  // namespace

Split find_split(QueryConnection& source, const Table& table, const Scan& rows,
                 const SplitRequest& request) {
    RangeFinder finder(source, table, rows, request);
    return request.column.empty() ? finder.as_suits() : finder.by_column(request.column);
}

}  // namespace rowhaul
