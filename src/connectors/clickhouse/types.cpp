#include "base/fail.hpp"
#include "base/time_zone.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/format/native_writer.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr int most_digits = 76;

std::string integer_name(const Type& from) {
    for (const int bits : {8, 16, 32}) {
        for (const bool is_signed : {true, false}) {
            const Type type = integer_type(bits, is_signed);
            if (type.min <= from.min && from.max <= type.max)
                return formatted("{}Int{}", is_signed ? "" : "U", bits);
        }
    }
    return "Int64";
}

std::string decimal_name(const Type& from) {
    if (from.flavour == Flavour::unsigned64) return "UInt64";
    // Its values are not known yet. As text they would be compared wrongly, and without a word.
    if (from.precision == 0) return formatted("Decimal({}, 30)", most_digits);
    Type fitted = plain_decimal(widest_decimal(from, packed_decimal_digits, 9));
    if (fitted.precision > packed_decimal_digits)
        fitted = plain_decimal(widest_decimal(from, most_digits, 30));
    return fitted.precision > most_digits
               ? "String"
               : formatted("Decimal({}, {})", fitted.precision, fitted.scale);
}

std::string leaf_name(const Type& from, const ServerTraits& server) {
    switch (from.kind) {
    case Kind::boolean: return "Bool";
    case Kind::integer: return integer_name(from);
    case Kind::float32: return "Float32";
    case Kind::float64: return "Float64";
    case Kind::decimal: return decimal_name(from);
    case Kind::date: return "Date32";
    case Kind::time: {
        const Type held = shape_of("Time64(6)").type;
        const bool fits = held.min <= from.min && from.max <= held.max;
        return server.has_times && fits ? formatted("Time64({})", std::clamp(from.scale, 0, 6))
                                        : "String";
    }
    case Kind::timestamp:
    case Kind::instant: return formatted("DateTime64({}, 'UTC')", std::clamp(from.scale, 0, 6));
    case Kind::uuid: return "UUID";
    case Kind::enumeration:
        return from.flavour == Flavour::unsure_labels || from.labels.empty() ||
                       from.labels.size() > INT16_MAX
                   ? "String"
                   : enum_name({}, from.labels);
    default: return "String";
    }
}

/// Nothing unless it is an array whose elements come back as they were.
std::optional<std::string> array_name(const Type& from, const ServerTraits& server) {
    if (from.flavour != Flavour::composite || !from.element) return std::nullopt;
    const Type& element = *from.element;
    if (element.element || one_of(element.native, {"json", "jsonb"}) ||
        element.kind == Kind::json || element.flavour == Flavour::composite)
        return std::nullopt;
    // These would come back with a zone, or with more digits than any decimal has.
    if (element.kind == Kind::decimal &&
        (element.precision == 0 || decimal_name(element) == "String"))
        return std::nullopt;
    const bool is_text = element.kind == Kind::timestamp || element.kind == Kind::time;
    return formatted("Array(Nullable({}))", is_text ? "String" : leaf_name(element, server));
}

void choose_type(const Table& table, Column& column, const TableMapping& mapping,
                 const ServerTraits& server) {
    const Type from = column.type;
    const auto array = array_name(from, server);
    // Arrays named a.b and a.c would have to be of one length.
    const bool is_array =
        array && !column.name.contains('.') && !column.nullable && from.json.depth <= 1;
    column.type = column_of("", is_array ? *array : leaf_name(from, server)).type;
    if (from.kind == Kind::binary) column.type = {.kind = Kind::binary, .native = "String"};
    if (from.kind == Kind::timestamp) column.type.kind = Kind::timestamp;
    const std::string name = formatted("column {}.{}", table.name.name, column.name);
    if (array && !is_array)
        mapping.notes.push_back(
            formatted("{} may hold NULL or more dimensions in place of an array, which ClickHouse "
                      "cannot, so it "
                      "is stored as JSON text; if it never does, --cast it to {}",
                      name, *array));
    if ((from.kind == Kind::decimal || from.kind == Kind::time) && column.type.kind == Kind::text)
        mapping.notes.push_back(
            name +
            " fits none of this server's types, so it is stored as text, and compares as text");
}

}  // namespace

Type Syntax::reading_type(const Type& from, const Type& to) const {
    const Shape shape = shape_of(from.native);
    if (shape.form == Shape::Form::fixed_string && to.kind == Kind::text)
        return named(shape_of("String").type, from.native);
    // A String is any bytes.
    const bool takes_bytes =
        to.kind == Kind::binary || (to.native == from.native && to.may_be_malformed);
    return from.kind == Kind::text && takes_bytes
               ? Type{.kind = Kind::binary, .native = from.native}
               : from;
}

bool Syntax::keeps(const Type& type, const Capabilities& source) const {
    return source.engine == can.engine && !shape_of(type.native).any(&Shape::is_lossy);
}

bool Syntax::wants_profile(const Type& type, bool) const {
    if (type.kind == Kind::decimal) return type.precision == 0 || decimal_name(type) == "String";
    if (type.kind == Kind::time) return server_.has_times && leaf_name(type, server_) == "String";
    return type.flavour == Flavour::flag || (type.json.depth > 1 && array_name(type, server_));
}

void Syntax::map_table(Table& table, const TableMapping& mapping) const {
    for (Column& column : table.columns) {
        if (column.type.native.empty()) choose_type(table, column, mapping, server_);
        if (shape_of(column.type.native).is_composite()) column.nullable = false;
        if (!std::exchange(column.on_update, {}).empty())
            mapping.left_behind.push_back(label(table, column, "ON UPDATE clause"));
        if (!std::exchange(column.identity, std::nullopt)) continue;
        mapping.left_behind.push_back(label(table, column, "identity"));
        column.default_value = {};
    }
    for (const ForeignKey& key : std::exchange(table.foreign_keys, {}))
        mapping.left_behind.push_back(label(table, key));
    for (const Index& index : std::exchange(table.indexes, {})) {
        if (!index.name.empty() || index.unique) mapping.left_behind.push_back(label(table, index));
    }
}

Type Syntax::receiving_type(const Type& from, const Type& column) const {
    const Shape shape = shape_of(column.native, server_.years);
    if (shape.any(&Shape::is_lossy))
        fail(
            "ClickHouse would not keep each value as it is in a column of type {}; make it a "
            "String, or leave it out",
            column.native);
    Type type = named(kept_values(shape), column.native);
    const Type& meant = from.kind == Kind::dynamic && from.element ? *from.element : from;
    if (type.kind == Kind::text && (meant.kind == Kind::binary || column.kind == Kind::binary))
        type = {.kind = Kind::binary, .native = column.native};
    if (shape.form == Shape::Form::fine_time && is_calendar(from)) {
        const std::int64_t last = INT64_MAX / (shape.factor / micros_per_second);
        type = {.kind = Kind::instant,
                .native = column.native,
                .min = std::max(type.min, -last),
                .max = std::min(type.max, last),
                .scale = 6};
    }
    if (column.kind == Kind::timestamp) type.kind = Kind::timestamp;
    // Such a column shows its instants in its own zone.
    type.needs_zone = type.kind == Kind::instant && from.kind != Kind::instant &&
                      !names_utc(shape.zone.empty() ? server_.zone : shape.zone);
    return type;
}

}  // namespace rowhaul::clickhouse
