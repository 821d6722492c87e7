#include "connectors/clickhouse/connection.hpp"

#include "base/fail.hpp"
#include "connectors/clickhouse/reader.hpp"
#include "data/alteration.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::clickhouse {

std::string Connection::filled(const BoundSql& bound) const {
    if (bound.values.empty()) return bound.sql;
    const std::string start = formatted(":{}", helper_prefix);
    return rewrite_tokens(bound.sql, sql_syntax, [&](Tokens tokens, std::size_t at) -> MaybeSql {
        if (tokens[at].type != Token::Type::parameter || !tokens[at].text.starts_with(start))
            return std::nullopt;
        const std::size_t place = to_integer(tokens[at].text.substr(start.size())).value() - 1;
        const std::string& text = bound.values.at(place);
        // In quotes, it would be cut to the scale of the column that it meets.
        const bool is_fraction =
            !bound.texts.contains(place) && text.contains('.') && scan_number(text);
        return syntax_.value_literal(is_fraction ? Kind::decimal : Kind::text, text);
    });
}

Table Connection::describe(const TableName& table) {
    StoredTable stored = stored_table(link, table);
    for (Column& column : stored.table.columns) {
        const auto is_read = [&](const Column& other) {
            return mentions(column.default_value.native, other.name);
        };
        // A copy has no such column, so it leaves the default behind.
        if (std::ranges::any_of(stored.ephemeral, is_read))
            column.default_value = {Default::Form::expression};
    }
    return std::move(stored.table);
}

std::string Connection::place_of(const TableName& table) {
    if (server_id_.empty())
        server_id_ =
            link.traits().release < 2109
                ? link.address().server.origin()
                : link.query("SELECT concat(hostName(), toString(serverUUID()))").at(0).text(0);
    return server_id_ + " " + qualified_name(in_full(link, table));
}

Activity Connection::activity(std::span<const TableName>) {
    Activity activity{.now =
                          link.query("SELECT toUnixTimestamp64Micro(now64(6))").at(0).integer(0)};
    try {
        for (const Row& row : link.query("SELECT query_id, toInt64(elapsed * 1e6) FROM "
                                         "system.processes WHERE query_kind LIKE '%Insert%'"))
            activity.open.push_back({row.text(0), row.integer(1), true});
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::permission) throw;
        activity.complete = false;
    }
    return activity;
}

Type Connection::resolve_type(const std::string& native) {
    const std::string spelling =
        link.query(formatted("SELECT toTypeName(defaultValueOfTypeName({}))", quote_text(native)))
            .at(0)
            .text(0);
    return column_of("", spelling).type;
}

std::unique_ptr<Reader> Connection::read(const Scan& scan, BatchLimits limits) {
    std::vector<Column> columns = scan.table.columns;
    Strings values = collect(
        columns, [](const Column& column) { return wire_value(column, quote_name(column.name)); });
    for (const Column& column : scan.printed) {
        const std::string value = syntax_.canonical_text_sql(column);
        const bool is_bare = value == quote_name(column.name);
        columns.push_back(is_bare ? column : column_of(column.name, "String"));
        values.push_back(wire_value(columns.back(), value));
    }
    // A block has its rows only with a column.
    if (columns.empty()) columns = {column_of("", "UInt8")}, values = {"1"};
    // The server would send a value that is selected twice only once.
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] += formatted(" AS {}c{}", helper_prefix, i);
    Scan rows = scan;
    rows.printed.clear();
    // Else the times within such a value would be shown without their zone.
    const auto is_lossy = [](const Column& column) { return shape_of(column).is_lossy; };
    const bool prints_times = std::ranges::any_of(scan.table.columns, is_lossy) ||
                              std::ranges::any_of(scan.printed, is_lossy);
    return read_rows(link,
                     filled(select_statement(syntax_, rows, values)) +
                         (prints_times ? " SETTINGS date_time_output_format = 'iso'" : ""),
                     columns, limits);
}

}  // namespace rowhaul::clickhouse
