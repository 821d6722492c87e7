#include "connectors/clickhouse/edits/row_sql.hpp"

#include "base/fail.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "data/codecs/calendar.hpp"
#include "pipeline/changes/editable_table.hpp"

namespace rowhaul::clickhouse {

std::string row_hash(const Strings& columns) {
    return formatted("sipHash128(formatRow('RowBinary', {}))",
                     columns.empty() ? "0" : name_list(columns));
}

std::string RowKey::is_in(const std::string& rows) const {
    return formatted("{} IN (SELECT {} FROM {})", value(), list(), rows);
}

std::string is_not(const std::string& condition) {
    return formatted("NOT ifNull(({}), 0)", condition);
}

std::string has_not_ended(const std::string& end_column) {
    return end_column.empty() ? "1" : quote_name(end_column) + " IS NULL";
}

std::string rows_beyond(const Strings& columns, const RowKey& key, const std::string& rows,
                        const std::string& others) {
    return formatted(
        "SELECT {0} FROM (SELECT {0}, {1} AS _rowhaul_key, row_number() OVER (PARTITION BY "
        "_rowhaul_key) AS "
        "_rowhaul_number FROM {2}) AS _rowhaul_all "
        "LEFT JOIN (SELECT {1} AS _rowhaul_key, count() AS _rowhaul_count FROM {3} GROUP BY "
        "_rowhaul_key) AS _rowhaul_others USING "
        "(_rowhaul_key) WHERE _rowhaul_number > _rowhaul_count",
        name_list(columns), row_hash(key.columns), rows, others);
}

std::string ended_rows(Link& link, const TablePlan& plan, const Strings& columns,
                       const std::string& rows, std::int64_t time) {
    const Column& end = plan.written[plan.place_of(plan.target.end_column)];
    const std::string stamp = inline_rows({&end, 1}, Batch{{make_stamp(time, end).value}, 1});
    const auto value = [&](const std::string& name) {
        return name == end.name ? stamp : quote_name(name);
    };
    std::string sql = formatted("SELECT {} FROM (SELECT {} FROM {})", join(columns, ", ", value),
                                name_list(columns), rows);
    const Column* start = plan.target.find(plan.start_column);
    if (start == nullptr || !is_calendar(start->type) || start->type.kind == Kind::date) return sql;
    const std::string name = quote_name(start->name);
    const std::string now = formatted("toDateTime64('{}', 6, 'UTC')", timestamp_text(time));
    for (const Row& row : link.query(formatted(
             "SELECT toString({0}, 'UTC') FROM (SELECT {0} FROM {1}) WHERE {0} > {2} LIMIT 1", name,
             rows, now)))
        fail_later_version(row.text(0));
    return formatted("{} WHERE {} < {}", sql, name, now);
}

}  // namespace rowhaul::clickhouse
