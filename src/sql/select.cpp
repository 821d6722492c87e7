#include "sql/select.hpp"

#include "base/format.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul {

namespace {

/// `comparison` is >= or <.
std::string compare_key(const QuerySyntax& dialect, const Strings& columns,
                        const std::string& comparison, const Strings& bound) {
    if (columns.empty())
        return dialect.physical_rows()->page_is(comparison, to_integer(bound[0]).value());
    const auto column = [&](std::size_t i) { return dialect.quote(columns[i]); };
    std::string sql = formatted("{} {} {}", column(columns.size() - 1), comparison, bound.back());
    if (columns.size() == 1) return sql;
    for (std::size_t i = columns.size() - 1; i-- > 0;) {
        sql = formatted("({0} {1} {2} OR {0} = {2} AND {3})", column(i), comparison[0], bound[i],
                        sql);
    }
    if (dialect.sql_traits.row_comparison)
        sql = formatted("({}) {} ({})", dialect.list(columns), comparison, join(bound, ", "));
    // The first column by itself shows the server's planner how narrow the range is.
    return formatted("{} {}= {} AND {}", column(0), comparison[0], bound[0], sql);
}

std::string is_between(const QuerySyntax& dialect, const std::string& name,
                       const Interval& numbers) {
    Strings limits;
    if (numbers.first > lowest_value)
        limits.push_back(dialect.rarely(formatted("{} >= {}", name, numbers.first)));
    // A fraction counts as the whole number below it.
    limits.push_back(dialect.rarely(numbers.last < highest_value
                                        ? formatted("{} < {}", name, numbers.last + 1)
                                        : formatted("{} <= {}", name, numbers.last)));
    return join(limits, " AND ");
}

std::string cursor_condition(const QuerySyntax& dialect, const CursorFilter& cursor) {
    const std::string name = dialect.quote(cursor.column.name);
    const auto at_least = [&](std::int64_t value) {
        return cursor.is_time ? dialect.since(cursor.column, timestamp_text(value))
                              : formatted("{} >= {}", name, value);
    };
    Strings choices;
    if (cursor.from) choices.push_back(at_least(*cursor.from));
    if (cursor.takes_null) choices.push_back(dialect.is_null(name));
    if (!cursor.parts.empty()) choices.push_back(dialect.physical_rows()->in_parts(cursor.parts));
    if (const auto& written = cursor.written) {
        choices.push_back((written->from ? "(" + at_least(*written->from) + ") AND " : "") +
                          dialect.physical_rows()->written_since(written->horizon));
    }
    for (const Interval& gap : cursor.gaps) choices.push_back(is_between(dialect, name, gap));
    const auto text = [](std::int64_t number) { return std::to_string(number); };
    if (!cursor.numbers.empty())
        choices.push_back(formatted("{} IN ({})", name, join(cursor.numbers, ", ", text)));
    return join(choices, " OR ");
}

}  // namespace

std::string condition_of(const QuerySyntax& dialect, const KeyRange& range) {
    Strings limits;
    if (!range.from.empty())
        limits.push_back(compare_key(dialect, range.columns, ">=", range.from));
    if (!range.to.empty()) limits.push_back(compare_key(dialect, range.columns, "<", range.to));
    if (!limits.empty()) return join(limits, " AND ");
    const std::string is_null = dialect.is_null(dialect.quote(range.columns[0]));
    return range.is_null ? is_null : formatted("NOT ({})", is_null);
}

std::string from_and_where(const QuerySyntax& dialect, const Scan& scan,
                           std::string_view after_table) {
    std::string sql = formatted(
        "FROM {}{}",
        scan.query.empty() ? dialect.own_rows(scan.table) : dialect.subquery(scan.query) + " q",
        after_table);
    Strings conditions;
    if (!scan.filter.empty()) conditions.push_back(scan.filter);
    if (scan.cursor) conditions.push_back(cursor_condition(dialect, *scan.cursor));
    if (scan.range) conditions.push_back(condition_of(dialect, *scan.range));
    if (!scan.table.end_column.empty())
        conditions.push_back(dialect.is_null(dialect.quote(scan.table.end_column)));
    if (scan.table.includes_children()) {
        for (const Child& child : scan.table.children) {
            if (!child.is_included) conditions.push_back(child.exclusion);
        }
    }
    if (conditions.empty()) return sql;
    return formatted("{} WHERE ({})", sql, join(conditions, ") AND ("));
}

BoundSql select_statement(const QuerySyntax& dialect, const Scan& scan, Strings columns) {
    for (const Column& column : scan.printed) columns.push_back(dialect.canonical_text_sql(column));
    return bind_parameters(
        dialect, formatted("SELECT {} {}", join(columns, ", "), from_and_where(dialect, scan)),
        scan.parameters);
}

BoundSql select_statement(const QuerySyntax& dialect, const Scan& scan) {
    return select_statement(dialect, scan, collect(scan.table.columns, [&](const Column& column) {
                                return dialect.quote(column.name);
                            }));
}

std::vector<BoundSql> statements_of(const QuerySyntax& dialect, const SnapshotRequest& request) {
    return collect(request.queries, [&](const Scan& scan) {
        return scan.filter.empty() ? bind_parameters(dialect, scan.query, scan.parameters)
                                   : select_statement(dialect, scan, {"1"});
    });
}

}  // namespace rowhaul
