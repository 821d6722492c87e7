#include "connectors/clickhouse/format/shape.hpp"

#include <map>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::clickhouse {
namespace {

using Form = Shape::Form;

std::string with_escapes(std::string_view text, char mark) {
    std::string result(1, mark);
    for (const char c : text) {
        if (c == mark || c == '\\' || c == '\0') result += '\\';
        result += c == '\0' ? '0' : c;
    }
    return result + mark;
}

Shape number(Type type, std::size_t width, bool is_signed = true, std::int64_t factor = 1) {
    return {.form = is_signed ? Form::signed_number : Form::unsigned_number,
            .type = std::move(type),
            .width = width,
            .factor = factor};
}

Type days_of(Years years) {
    const bool are_all = years == Years::all;
    return {.kind = Kind::date,
            .min = make_date({are_all ? 1 : 1900, 1, 1}),
            .max = make_date({are_all ? 9999 : 2299, 12, 31})};
}

Shape ticks(Kind kind, int scale, std::int64_t min, std::int64_t max) {
    return number({.kind = kind, .min = min, .max = max, .scale = scale}, 8, true,
                  static_cast<std::int64_t>(powers_of_ten.at(6 - scale)));
}

Shape time_shape(int scale) {
    constexpr std::int64_t most = 1000 * 3600 * micros_per_second - 1;
    return ticks(Kind::time, scale, -most, most);
}

Shape instant_shape(int scale, Years years) {
    const Type days = days_of(years);
    Shape shape = ticks(Kind::instant, std::min(scale, 6), days.min * micros_per_day,
                        (days.max + 1) * micros_per_day - 1);
    if (scale <= 6) return shape;
    shape.form = Form::fine_time;
    shape.factor = static_cast<std::int64_t>(powers_of_ten.at(scale));
    shape.type.kind = Kind::other;
    return shape;
}

Shape decimal_shape(int precision, int scale) {
    const std::size_t width = precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
    Shape shape = number(decimal_type(precision, scale), width);
    if (width == 32) shape.form = Form::wide_decimal;
    return shape;
}

Shape enum_shape(std::span<const Tokens> items, std::size_t width) {
    Shape shape{.form = Form::enumeration, .type = {.kind = Kind::enumeration}, .width = width};
    for (const Tokens item : items) {
        shape.type.labels.push_back(item[0].content(sql_syntax));
        shape.codes.push_back(std::stoi(replace_all(text_of(item.subspan(2)), " ", "")));
    }
    return shape;
}

/// Nothing for one that crosses as text.
std::optional<Shape> binary_leaf(std::string_view name, std::span<const Tokens> items,
                                 Years years) {
    const auto argument = [&](std::size_t place) { return std::stoi(text_of(items[place])); };
    for (const int bits : {8, 16, 32, 64}) {
        if (name == formatted("Int{}", bits)) return number(integer_type(bits), bits / 8);
        if (name == formatted("UInt{}", bits))
            return number(bits == 64 ? unsigned64_type() : integer_type(bits, false), bits / 8,
                          false);
    }
    if (name == "Bool") return number({.kind = Kind::boolean}, 1, false);
    if (name == "Float32") return number(float_type(Kind::float32), 4);
    if (name == "Float64") return number(float_type(Kind::float64), 8);
    if (name == "Decimal") return decimal_shape(argument(0), argument(1));
    if (name == "Date") return number({.kind = Kind::date, .min = 0, .max = UINT16_MAX}, 2, false);
    if (name == "Date32") return number(days_of(years), 4);
    if (name == "DateTime")
        return number({.kind = Kind::instant, .min = 0, .max = UINT32_MAX * micros_per_second}, 4,
                      false, micros_per_second);
    if (name == "DateTime64") return instant_shape(argument(0), years);
    if (name == "Time") return number(time_shape(0).type, 4, true, micros_per_second);
    if (name == "Time64" && argument(0) <= 6) return time_shape(argument(0));
    if (name == "UUID") return Shape{.form = Form::uuid, .type = {.kind = Kind::uuid}, .width = 16};
    if (name == "Enum8" || name == "Enum16") return enum_shape(items, name == "Enum8" ? 1 : 2);
    if (name != "FixedString") return std::nullopt;
    return Shape{.form = Form::fixed_string,
                 .type = {.kind = Kind::binary, .length = argument(0), .fixed = true},
                 .width = static_cast<std::size_t>(argument(0))};
}

Shape text_leaf(std::string_view name) {
    if (one_of(name, {"String", "Nothing"}))
        return {.type = {.kind = Kind::text, .nul = true, .may_be_malformed = true}};
    if (one_of(name, {"Int128", "UInt128", "Int256", "UInt256"}))
        return {.type = decimal_type(name.ends_with("128") ? 39 : 78, 0)};
    if (name == "JSON") return {.type = {.kind = Kind::json}, .is_lossy = true};
    return {.nullable = one_of(name, {"Dynamic", "Variant"}),
            .type = {.kind = Kind::other, .may_be_malformed = true},
            .is_lossy = !one_of(name, {"IPv4", "IPv6"})};
}

Shape parse_shape(Tokens tokens, Years years);

Shape composite_shape(std::string_view name, std::span<const Tokens> items, Years years) {
    Shape shape{name == "Array" ? Form::array : name == "Map" ? Form::map : Form::tuple};
    Strings parts;
    for (Tokens item : items) {
        const bool is_named = item.size() > 1 && !item[1].is("(");
        if (is_named) shape.names.push_back(item[0].content(sql_syntax));
        shape.members.push_back(parse_shape(item.subspan(is_named ? 1 : 0), years));
        parts.push_back((is_named ? quote_name(shape.names.back()) + " " : "") +
                        shape.members.back().wire_type());
    }
    shape.wire = formatted("{}({})", name, join(parts, ", "));
    shape.type = {.kind = Kind::json,
                  .flavour = Flavour::composite,
                  .may_be_malformed = shape.any([](const Shape& each) {
                      return each.form >= Form::fixed_string && !each.is_composite();
                  })};
    if (shape.form == Form::array && !shape.members[0].is_composite() &&
        shape.members[0].type.kind != Kind::binary) {
        shape.type.element = std::make_shared<Type>(shape.members[0].type);
        shape.type.json.depth = 1;
    }
    return shape;
}

Shape parse_shape(Tokens tokens, Years years) {
    static const std::map<std::string_view, std::string> geometries{
        {"Point", "Tuple(Float64, Float64)"}, {"Ring", "Array(Point)"},
        {"LineString", "Array(Point)"},       {"MultiLineString", "Array(Ring)"},
        {"Polygon", "Array(Ring)"},           {"MultiPolygon", "Array(Polygon)"}};
    const std::string_view name = tokens[0].text;
    const auto items = tokens.size() > 3 ? list_items(tokens) : std::vector<Tokens>();
    Shape shape;
    if (one_of(name, {"Nullable", "LowCardinality", "SimpleAggregateFunction"})) {
        shape = parse_shape(items.back(), years);
        shape.nullable |= name == "Nullable";
        return shape;
    }
    if (geometries.contains(name)) return shape_of(geometries.at(name), years);
    if (one_of(name, {"Array", "Map", "Tuple"}) && !items.empty()) {
        shape = composite_shape(name, items, years);
    } else if (const auto leaf = binary_leaf(name, items, years)) {
        shape = *leaf;
        shape.wire = text_of(tokens);
        if (name.starts_with("DateTime") && !items.empty() &&
            items.back()[0].type == Token::Type::string)
            shape.zone = items.back()[0].content(sql_syntax);
    } else {
        shape = text_leaf(name);
    }
    shape.type.native = text_of(tokens);
    return shape;
}

constexpr std::string_view low_cardinality = "LowCardinality(";

}  // namespace

std::string quote_name(std::string_view name) {
    return with_escapes(name, '`');
}

std::string quote_text(std::string_view text) {
    return with_escapes(text, '\'');
}

bool Shape::any(const std::function<bool(const Shape&)>& test) const {
    return test(*this) ||
           std::ranges::any_of(members, [&](const Shape& member) { return member.any(test); });
}

Shape shape_of(const std::string& spelling, Years years) {
    return parse_shape(tokenize(spelling, sql_syntax), years);
}

Shape shape_of(const Column& column) {
    Shape shape = shape_of(column.type.native);
    shape.nullable |= column.nullable && !shape.is_composite();
    return shape;
}

Column column_of(const std::string& name, const std::string& spelling) {
    const Shape shape = shape_of(spelling);
    Column column{name, named(shape.type, spelling), shape.nullable};
    const std::size_t start = spelling.starts_with(low_cardinality) ? low_cardinality.size() : 0;
    if (constexpr std::string_view wrapper = "Nullable(";
        spelling.substr(start).starts_with(wrapper))
        column.type.native.erase(start, wrapper.size()).pop_back();
    return column;
}

std::string spelling_of(const Column& column) {
    std::string spelling = column.type.native;
    if (!column.nullable || shape_of(spelling).nullable) return spelling;
    return spelling.insert(spelling.starts_with(low_cardinality) ? low_cardinality.size() : 0,
                           "Nullable(") +
           ")";
}

}  // namespace rowhaul::clickhouse
