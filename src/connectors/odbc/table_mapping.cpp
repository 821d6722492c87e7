#include "base/fail.hpp"
#include "connectors/odbc/dialect.hpp"

namespace rowhaul::odbc {
namespace {

/// The text that holds the text form of any value of the type.
Type as_text(const Type& from) {
    if (from.kind == Kind::text) return from;
    if (from.kind == Kind::uuid) return text_type(36);
    Type text = text_type(width_of(from) > 0 ? 48 : from.kind == Kind::bits ? from.length : 0);
    if (width_of(from) == 0) text.max = from.max;
    return text;
}

}  // namespace

std::int64_t OdbcDialect::widest_key(const Table& table, const std::string& column) {
    std::vector<Strings> keys = collect(table.unique_keys(), &Index::columns);
    extend(keys, collect(table.foreign_keys, &ForeignKey::columns));
    std::int64_t widest = 0;
    for (const Strings& key : keys) {
        if (std::ranges::contains(key, column)) widest = std::max(widest, std::ssize(key));
    }
    return widest;
}

std::string OdbcDialect::narrowest(const Type& from, const Strings& names) const {
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
        const Type type = type_named(name);
        return type.min <= from.min && type.max >= from.max;
    });
    return found == names.end() ? names.back() : *found;
}

std::string OdbcDialect::spelling_for(const Type& from) const {
    switch (from.kind) {
    case Kind::boolean: return traits.boolean;
    case Kind::integer: return narrowest(from, {"smallint", "integer", "bigint"});
    case Kind::float32: return "real";
    case Kind::float64: return "double precision";
    case Kind::decimal: return decimal_spelling("decimal", from, packed_decimal_digits);
    case Kind::date: return "date";
    case Kind::time: return is_time_of_day(from) ? formatted("time({})", from.scale) : "";
    case Kind::timestamp:
    case Kind::instant: return formatted("timestamp({})", from.scale);
    case Kind::binary: return traits.long_bytes;
    case Kind::text:
        return from.length == 0 || from.length > 4000 ? sql_traits.long_text
                                                      : formatted("varchar({})", from.length);
    default: return {};
    }
}

void OdbcDialect::map_type(const Table& table, Column& column, const TableMapping& mapping) const {
    Type from = column.type;
    if (spelling_for(from).empty()) {
        if (is_number(from) || width_of(from) > 0) {
            mapping.notes.push_back(formatted(
                "column {}.{} is stored as text, since no type of {} holds all that it may; --cast "
                "chooses another",
                table.name.name, column.name, can.engine));
        }
        from = as_text(from);
    }
    const std::int64_t parts = widest_key(table, column.name);
    const bool is_string = from.kind == Kind::text || from.kind == Kind::binary;
    if (is_string && parts > 0 && traits.key_length > 0 &&
        (from.length == 0 || from.length > traits.key_length))
        from.length = traits.key_length / parts;
    const Kind before = column.type.kind;
    column.type = type_named(spelling_for(from));
    if (column.type.kind == Kind::text) column.type.collation = exact_collation();
    // The planner lists a default that it finds to be an expression.
    Default& value = column.default_value;
    const Type held = meaning(column.type);
    const bool carried =
        value.form == Default::Form::literal ? held.kind != Kind::binary : held.kind == before;
    if (value.form != Default::Form::none && !carried) value = {Default::Form::expression};
}

bool OdbcDialect::refuses_identity(const Table&, const Column&) const {
    return true;
}

bool OdbcDialect::has_earlier_identity(const Table& table, const Column& column) {
    return std::any_of(table.columns.data(), &column,
                       [](const Column& earlier) { return earlier.identity.has_value(); });
}

void OdbcDialect::map_keys(Table& table, const TableMapping& mapping) const {
    const auto claim = [&](std::string& name, const std::string& usual) {
        const bool has_own = !name.empty() && name != "PRIMARY" && !name.starts_with("sqlite_");
        name = mapping.names.claim({table.name.schema, has_own ? name : table.name.name + usual});
    };
    if (table.primary_key) claim(table.primary_key->name, "_pkey");
    for (Index& index : table.indexes) {
        const auto is_nullable = [&](const IndexPart& part) {
            return table.find(part.column)->nullable;
        };
        if (index.unique && nulls_collide(index) && !mapping.same_engine &&
            std::ranges::any_of(index.parts, is_nullable)) {
            mapping.left_behind.push_back(formatted("the uniqueness of {}: in {}, NULLs collide",
                                                    label(table, index), can.engine));
            index.unique = false;
        }
        claim(index.name,
              formatted("_{}_{}", join(index.columns(), "_"), index.unique ? "key" : "idx"));
    }
    for (ForeignKey& key : table.foreign_keys) {
        claim(key.name, formatted("_{}_fkey", join(key.columns, "_")));
        key.match_full = false;
        for (const auto& [rule, known] : {std::pair(&key.on_update, &traits.update_rules),
                                          std::pair(&key.on_delete, &traits.delete_rules)}) {
            if (std::ranges::contains(*known, *rule)) continue;
            if (!one_of(*rule, {"NO ACTION", "RESTRICT"}))
                mapping.left_behind.push_back(
                    formatted("the {} rule of {}", *rule, label(table, key)));
            *rule = "NO ACTION";
        }
    }
}

void OdbcDialect::map_table(Table& table, const TableMapping& mapping) const {
    bool commented = !table.comment.empty();
    for (Column& column : table.columns) {
        if (column.type.native.empty()) map_type(table, column, mapping);
        if (column.identity && refuses_identity(table, column)) {
            mapping.left_behind.push_back(label(table, column, "identity"));
            column.identity.reset();
        }
        if (column.identity || std::ranges::contains(table.key(), column.name))
            column.nullable = false;
        Default& value = column.default_value;
        const Type held = meaning(column.type);
        if (value.form == Default::Form::now && value.utc && value.native.empty() &&
            held.kind == Kind::timestamp) {
            value.native = utc_now(held);
            if (value.native.empty())
                mapping.left_behind.push_back(label(table, column, "time zone of the default"));
        }
        const bool is_call =
            value.form != Default::Form::none && value.form != Default::Form::literal;
        if (is_call && default_sql(column).empty()) value = {Default::Form::expression};
        if (!column.on_update.empty())
            mapping.left_behind.push_back(label(table, column, "ON UPDATE clause"));
        map_column(table, column, mapping);
        commented |= !column.comment.empty();
    }
    if (commented) mapping.left_behind.push_back("the comments of table " + table.name.name);
    extend(table.prerequisites, schema_prerequisites(table.name.schema));
    map_keys(table, mapping);
}

}  // namespace rowhaul::odbc
