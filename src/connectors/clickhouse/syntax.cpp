#include "connectors/clickhouse/syntax.hpp"

#include "base/fail.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/reader.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::clickhouse {

std::string qualified_name(const TableName& table) {
    return (table.schema.empty() ? "" : quote_name(table.schema) + ".") + quote_name(table.name);
}

std::string name_list(const Strings& names) {
    return join(names, ", ", quote_name);
}

std::string name_list(std::span<const Column> columns) {
    return name_list(collect(columns, &Column::name));
}

bool merges_rows(const std::string& engine) {
    return engine.ends_with("MergeTree") &&
           !one_of(engine, {"MergeTree", "ReplicatedMergeTree", "SharedMergeTree"});
}

bool stores_rows_whole(const std::string& engine) {
    return engine.ends_with("MergeTree") && (!merges_rows(engine) || engine.contains("Replacing"));
}

bool is_simple_engine(const std::string& engine) {
    return one_of(engine, {"Memory", "Log", "TinyLog", "StripeLog"});
}

Syntax::Syntax(ServerTraits server)
    : QuerySyntax({.engine = "ClickHouse",
                   .family = "ClickHouse",
                   .syntax = sql_syntax,
                   .max_columns = 100'000,
                   .late_foreign_keys = false,
                   .stages_in_tables = true,
                   .has_snapshots = false,
                   .has_null_arrays = false},
                  {.row_comparison = false,
                   .window_functions = server.release >= 2109,
                   .reads_quoted_numbers = false}),
      server_(std::move(server)) {}

std::string Syntax::value_literal(Kind kind, std::string_view text) const {
    std::string value = literal(text);
    switch (kind) {
    case Kind::boolean: return std::string(text);
    case Kind::float32:
    case Kind::float64: return formatted("toFloat64({})", value);
    case Kind::integer:
    case Kind::decimal: {
        if (to_integer(text)) return formatted("({})", text);
        // Without quotes it would be read as a double.
        const auto digits = scan_number(text);
        if (!digits || !digits->fits(76, digits->fraction_digits()))
            fail("ClickHouse has no number {}", text);
        return formatted("toDecimal256({}, {})", value, digits->fraction_digits());
    }
    case Kind::date: return formatted("toDate32({})", value);
    case Kind::timestamp: return formatted("toDateTime64({}, 6, 'UTC')", value);
    case Kind::instant: return value_literal(Kind::timestamp, text.substr(0, text.rfind('+')));
    case Kind::uuid: return formatted("toUUID({})", value);
    default: return value;
    }
}

std::string Syntax::placeholder(std::size_t number) const {
    return formatted(":_rowhaul_{}", number);
}

std::string Syntax::own_rows(const Table& table) const {
    return qualified(table.name) + (merges_rows(table.storage) ? " FINAL" : "");
}

MaybeSql Syntax::literal_of(const Column& column) const {
    const std::string name = quote(column.name);
    switch (column.type.kind) {
    case Kind::integer: return formatted("toString({})", name);
    case Kind::text: return formatted("concat('unhex(''', hex({}), ''')')", name);
    case Kind::decimal:
    case Kind::date:
    case Kind::uuid: return formatted("concat('''', toString({}), '''')", name);
    case Kind::timestamp:
    case Kind::instant:
        return formatted("concat('toDateTime64(''', toString({}, 'UTC'), ''', 6, ''UTC'')')", name);
    default: return std::nullopt;
    }
}

std::string Syntax::since(const Column& column, const std::string& timestamp) const {
    const bool is_date = column.type.kind == Kind::date;
    return formatted("{} >= {}", quote(column.name),
                     is_date ? value_literal(Kind::date, timestamp.substr(0, timestamp.find(' ')))
                             : value_literal(Kind::timestamp, timestamp));
}

std::string Syntax::canonical_text_sql(const Column& column) const {
    std::string name = quote(column.name);
    const Shape shape = shape_of(column);
    // The server prints these with too few digits, or in a notation of its own.
    if (shape.is_composite() || shape.form == Shape::Form::fine_time) return name;
    switch (shape.type.kind) {
    case Kind::boolean: return formatted("toString(toUInt8({}))", name);
    case Kind::float32: return formatted("toString(toFloat64({}))", name);
    case Kind::instant: return formatted("toString({}, 'UTC')", name);
    // A cast to String would drop its trailing zero bytes.
    case Kind::binary: return name;
    default:
        return shape.is_lossy ? wire_value(column, name)
                              : formatted("CAST({} AS {})", name,
                                          shape.nullable ? "Nullable(String)" : "String");
    }
}

Strings Syntax::statements_for(const Table& table, const Alteration& change) const {
    // An array becomes JSON text for that, which the server cannot make of it.
    if (change.form == Alteration::Form::change_column && change.column.nullable &&
        shape_of(change.column).is_composite())
        return {};
    return {alter_statement(*this, table, change)};
}

}  // namespace rowhaul::clickhouse
