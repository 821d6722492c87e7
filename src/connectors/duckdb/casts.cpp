#include "connectors/duckdb/casts.hpp"

#include <set>

#include "base/format.hpp"
#include "data/check.hpp"
#include "data/codecs/json.hpp"

namespace rowhaul::duckdb {
namespace {

constexpr ValueError repeated_key = "a repeated key in it would be lost";
constexpr ValueError wrong_shape = "its JSON has another shape than the type";

/// Takes one value off valid JSON, with the white space after it.
std::string_view take_value(std::string_view& json) {
    json.remove_prefix(json.find_first_not_of(" \t\r\n"));
    const std::string_view whole = json;
    for (int depth = 0;
         !json.empty() && (depth > 0 || !std::string_view(",:]}").contains(json[0]));) {
        if (json[0] == '"') {
            take_json_string(json);
            continue;
        }
        depth += json[0] == '[' || json[0] == '{' ? 1 : json[0] == ']' || json[0] == '}' ? -1 : 0;
        json.remove_prefix(1);
    }
    return whole.substr(0, whole.size() - json.size());
}

/// An array's elements, or an object's keys and values in turns.
std::vector<std::string_view> items_of(std::string_view json) {
    std::vector<std::string_view> items;
    json.remove_prefix(1);
    if (trim(json).size() == 1) return items;
    for (; !json.empty(); json.remove_prefix(1)) items.push_back(take_value(json));
    return items;
}

std::string content_of(std::string_view json) {
    return json[0] == '"' ? take_json_string(json) : std::string(trim(json));
}

ValueError blob_text(std::string& text) {
    if (!text.starts_with("\\x") || !from_hex(text.substr(2)))
        return "bytes in it are not written as \\x and hexadecimal digits";
    std::string escaped;
    for (std::size_t at = 2; at < text.size(); at += 2) escaped += "\\x" + text.substr(at, 2);
    text = escaped;
    return nullptr;
}

ValueError respell_leaf(const Type& declared, std::string& text) {
    const Type type = declared.wire == nanoseconds ? nanosecond_text() : kept_values(declared);
    if (type.kind == Kind::binary) return blob_text(text);
    if (type.kind == Kind::other) return check_castable(type, text);
    if (is_calendar(type) && text.ends_with(" BC")) {
        const std::size_t dash = std::min(text.find('-'), text.size() - 3);
        const auto year = to_integer(text.substr(0, dash));
        if (year)
            text = formatted("{:+05}{}", 1 - *year, text.substr(dash, text.size() - 3 - dash));
    }
    if (is_calendar(type) && text.find_first_not_of("0123456789") > 4) text.insert(0, "+");
    Values value(type);
    if (const ValueError error = parser_for(type)(type, text, value)) return error;
    if (const ValueError error =
            check_for(type) != nullptr ? check_for(type)(type, value, 0) : nullptr)
        return error;
    text = text_form(type, value, 0);
    if (is_calendar(type) && text.starts_with('+')) text.erase(0, 1);
    return nullptr;
}

ValueError write_leaf(const Type& type, std::string text, Bytes& out) {
    const ValueError error = respell_leaf(type, text);
    write_json_string(text, out);
    return error;
}

ValueError write_list(const Shape& shape, std::span<const std::string_view> items, Bytes& out) {
    if (shape.length > 0 && items.size() != shape.length) return wrong_shape;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (i > 0) out.put(',');
        if (const ValueError error = nested_text(shape.members[0], items[i], out)) return error;
    }
    return nullptr;
}

ValueError write_map(const Shape& shape, std::span<const std::string_view> items, Bytes& out) {
    // DuckDB's cast would store a key twice.
    std::set<std::string> keys;
    for (std::size_t i = 0; i < items.size(); i += 2) {
        std::string key = content_of(items[i]);
        if (const ValueError error = respell_leaf(shape.members[0].leaf, key)) return error;
        if (!keys.insert(key).second) return repeated_key;
        if (i > 0) out.put(',');
        write_json_string(key, out);
        out.put(':');
        if (const ValueError error = nested_text(shape.members[1], items[i + 1], out)) return error;
    }
    return nullptr;
}

/// A struct's members that the JSON lacks are NULL. A union has just one.
ValueError write_members(const Shape& shape, std::span<const std::string_view> items, Bytes& out) {
    const bool is_union = shape.form == Shape::Form::choice;
    if (is_union && items.size() != 2) return wrong_shape;
    std::vector<std::string_view> given(shape.names.size());
    for (std::size_t i = 0; i < items.size(); i += 2) {
        const std::size_t place =
            std::ranges::find(shape.names, content_of(items[i])) - shape.names.begin();
        if (place == given.size()) return "the type has no place for a key in it";
        if (!given[place].empty()) return repeated_key;
        given[place] = items[i + 1];
    }
    for (std::size_t place = 0; place < given.size(); ++place) {
        if (is_union && given[place].empty()) continue;
        if (place > 0 && !is_union) out.put(',');
        write_json_string(shape.names[place], out);
        out.put(':');
        if (const ValueError error = nested_text(shape.members[place],
                                                 given[place].empty() ? "null" : given[place], out))
            return error;
    }
    return nullptr;
}

std::string with_text_leaves(const Shape& shape) {
    Strings members = collect(shape.members, with_text_leaves);
    for (std::size_t i = 0; i < shape.names.size(); ++i)
        members[i].insert(0, quoted(shape.names[i], '"') + " ");
    switch (shape.form) {
    case Shape::Form::leaf: return "VARCHAR";
    case Shape::Form::list: return members[0] + "[]";
    case Shape::Form::map: return formatted("MAP({})", join(members, ", "));
    default:
        return formatted("{}({})", shape.form == Shape::Form::record ? "STRUCT" : "UNION",
                         join(members, ", "));
    }
}

}  // namespace

ValueError check_castable(const Type& type, std::string_view text) {
    if (!type.native.starts_with("TIME") && type.flavour != Flavour::interval) return nullptr;
    if (type.native == "TIME_NS" && text.find_first_of("+-Zz") != text.npos)
        return "its offset would be lost";
    const std::size_t finest = type.native.ends_with("_NS") ? 9 : 6;
    for (std::size_t point = text.find('.'); point != text.npos;
         point = text.find('.', point + 1)) {
        const std::string_view digits =
            text.substr(point + 1, text.find_first_not_of("0123456789", point + 1) - point - 1);
        if (digits.find_last_not_of('0') + 1 > finest) return too_precise;
    }
    return nullptr;
}

ValueError nested_text(const Shape& shape, std::string_view json, Bytes& out) {
    const bool is_json_leaf = shape.form == Shape::Form::leaf && shape.leaf.kind == Kind::json;
    const std::string_view value = trim(json);
    if (is_json_leaf ? json == "null" : value == "null") return out.append("null"), nullptr;
    if (is_json_leaf) return write_json_string(value, out), nullptr;
    if (shape.form == Shape::Form::leaf)
        return value[0] == '[' || value[0] == '{' ? wrong_shape
                                                  : write_leaf(shape.leaf, content_of(value), out);
    if (value[0] != (shape.form == Shape::Form::list ? '[' : '{')) return wrong_shape;
    out.put(value[0]);
    const auto write = shape.form == Shape::Form::list ? write_list
                       : shape.names.empty()           ? write_map
                                                       : write_members;
    const ValueError error = write(shape, items_of(value), out);
    out.put(value.back());
    return error;
}

std::string nested_cast(const std::string& native, const std::string& value) {
    return formatted("CAST(CAST(CAST({} AS JSON) AS {}) AS {})", value,
                     with_text_leaves(shape_of(native)), native);
}

}  // namespace rowhaul::duckdb
