#include "connectors/clickhouse/ddl.hpp"

#include "base/fail.hpp"
#include "lake/partitions.hpp"

namespace rowhaul::clickhouse {
namespace {

std::string default_sql(const Syntax& syntax, const Column& column) {
    const Default& value = column.default_value;
    if (!value.native.empty()) return value.native;
    const Kind kind = column.type.kind;
    switch (value.form) {
    case Default::Form::literal:
        if (shape_of(column).is_composite())
            return formatted("JSONExtract({}, {})", quote_text(value.text),
                             quote_text(column.type.native));
        return kind <= Kind::instant && kind != Kind::time ? syntax.value_literal(kind, value.text)
                                                           : quote_text(value.text);
    case Default::Form::now:
    case Default::Form::time_of_day: return "now64(6, 'UTC')";
    case Default::Form::today: return "toDate(now('UTC'))";
    case Default::Form::uuid: return "generateUUIDv4()";
    default: return {};
    }
}

std::string marked(const std::string& comment, std::string_view mark) {
    return formatted("{}{}{}", comment, comment.empty() ? "" : "\n", mark);
}

}  // namespace

std::string comment_of(const Column& column) {
    if (column.type.kind == Kind::timestamp) return marked(column.comment, no_zone_mark);
    return column.type.kind == Kind::binary && !column.type.fixed
               ? marked(column.comment, bytes_mark)
               : column.comment;
}

bool take_mark(std::string& comment, std::string_view mark) {
    if (comment != mark && !comment.ends_with(formatted("\n{}", mark))) return false;
    comment.resize(std::max(comment.size(), mark.size() + 1) - mark.size() - 1);
    return true;
}

std::string enum_name(const Shape& earlier, const Strings& labels) {
    std::map<int, std::string> numbered;
    for (std::size_t i = 0; i < earlier.codes.size(); ++i)
        numbered[earlier.codes[i]] = earlier.type.labels[i];
    const std::set<std::string> known(earlier.type.labels.begin(), earlier.type.labels.end());
    for (const std::string& label : labels) {
        if (!known.contains(label))
            numbered[numbered.empty() ? 1 : numbered.rbegin()->first + 1] = label;
    }
    return formatted("Enum{}({})",
                     earlier.width == 2 || numbered.rbegin()->first > INT8_MAX ? 16 : 8,
                     join(numbered, ", ", [](const auto& each) {
                         return formatted("{} = {}", quote_text(each.second), each.first);
                     }));
}

std::string column_definition(const Syntax& syntax, const Column& column) {
    std::string sql = quote_name(column.name) + " " + spelling_of(column);
    const std::string value = default_sql(syntax, column);
    if (column.generated || !value.empty())
        sql += " " + (column.generated ? column.generation : "DEFAULT " + value);
    return comment_of(column).empty() ? sql : sql + " COMMENT " + quote_text(comment_of(column));
}

std::string partition_key_asked(const TablePlan& plan) {
    constexpr std::array<std::string_view, 5> functions{"", "toYear", "toYYYYMM", "toYYYYMMDD",
                                                        "toStartOfHour"};
    const Strings parts =
        collect(lake::partitions_asked(plan), [&](const lake::PartitionField& field) {
            const std::string_view function =
                functions.at(std::to_underlying(field.transform.form));
            const std::string name = quote_name(plan.written[field.column].name);
            return function.empty() ? name : formatted("{}({})", function, name);
        });
    return parts.size() > 1 ? "(" + join(parts, ", ") + ")" : join(parts, "");
}

std::string table_definition(const Syntax& syntax, const Table& table,
                             const std::string& partition_key, const std::string& engine) {
    Strings parts = collect(
        table.columns, [&](const Column& column) { return column_definition(syntax, column); });
    for (const Check& check : table.checks)
        parts.push_back(
            formatted("CONSTRAINT {} CHECK {}", quote_name(check.name), check.expression));
    // Another ClickHouse table's options are its PARTITION BY, if it has one, and its ORDER BY.
    std::string keys = table.native_options;
    if (keys.empty())
        keys = table.primary_key ? "ORDER BY (" + name_list(table.key()) + ")" : "ORDER BY tuple()";
    if (!partition_key.empty())
        keys = "PARTITION BY " + partition_key + " " + keys.substr(keys.rfind("ORDER BY "));
    const auto tokens = tokenize(keys, sql_syntax);
    const bool has_nullable_key = std::ranges::any_of(tokens, [&](const Token& token) {
        const Column* column = table.find(token.content(sql_syntax));
        return column != nullptr && shape_of(*column).any(&Shape::nullable);
    });
    const std::string comment =
        table.primary_key ? marked(table.comment, unique_key_mark) : table.comment;
    return formatted("({}) ENGINE = {} {}{}{}", join(parts, ", "), engine, keys,
                     has_nullable_key ? " SETTINGS allow_nullable_key = 1" : "",
                     comment.empty() ? "" : " COMMENT " + quote_text(comment));
}

std::string bare_definition(std::span<const Column> columns) {
    const auto bare = [](const Column& column) {
        return quote_name(column.name) + " " + spelling_of(column);
    };
    return formatted("({}) ENGINE = MergeTree ORDER BY tuple()", join(columns, ", ", bare));
}

std::string alter_statement(const Syntax& syntax, const Table& table, const Alteration& change) {
    const std::string start = "ALTER TABLE " + qualified_name(table.name);
    const std::string name = quote_name(change.name);
    Column column = change.column;
    switch (change.form) {
    case Alteration::Form::add_column:
        return formatted("{} ADD COLUMN {}", start, column_definition(syntax, column));
    case Alteration::Form::rename_column:
        return formatted("{} RENAME COLUMN {} TO {}", start, name, quote_name(column.name));
    case Alteration::Form::drop_column: return formatted("{} DROP COLUMN {}", start, name);
    case Alteration::Form::drop_check: return formatted("{} DROP CONSTRAINT {}", start, name);
    default: break;
    }
    const Shape earlier = shape_of(*table.find(change.name));
    if (earlier.form == Shape::Form::enumeration && column.type.kind == Kind::enumeration)
        column.type.native = enum_name(earlier, column.type.labels);
    return formatted("{} MODIFY COLUMN {} {}", start, name, spelling_of(column));
}

}  // namespace rowhaul::clickhouse
