#include "connectors/duckdb/text_sql.hpp"

#include "base/format.hpp"

namespace rowhaul::duckdb {
namespace {

/// `mark` stands between a timestamp's date and its time.
std::string leaf_text(const Type& type, const std::string& value, std::string_view mark,
                      std::string_view zone) {
    std::string text = formatted("CAST({} AS VARCHAR)", value);
    if (!is_calendar(type)) return text;
    // A cast would ask ICU, which is slow and knows fewer years.
    const std::string utc = type.kind == Kind::instant
                                ? formatted("CAST(make_timestamp(epoch_us({})) AS VARCHAR)", value)
                                : text;
    return formatted(
        "CASE WHEN isinf({0}) THEN {1} ELSE replace(replace({2}, ' (BC)', ''), ' ', '{3}') || "
        "'{4}' || if(contains({2}, '(BC)'), ' BC', '') END",
        value, text, utc, mark, type.kind == Kind::instant ? zone : "");
}

std::string leaf_string(const Type& type, const std::string& value) {
    const std::string text = type.kind == Kind::binary ? formatted("'\\x' || lower(hex({}))", value)
                                                       : leaf_text(type, value, "T", "+00:00");
    return formatted("CAST(to_json({}) AS VARCHAR)", text);
}

std::string leaf_json(const Type& type, const std::string& value) {
    const std::string text = formatted("CAST({} AS VARCHAR)", value);
    if (is_float(type)) {
        return formatted(
            R"(CASE WHEN isnan({0}) THEN '"NaN"' WHEN isinf({0}) THEN if({0} < 0, '"-Infinity"', '"Infinity"') ELSE {1} END)",
            value, text);
    }
    // The space tells JSON's null from SQL's to `nested_text`.
    if (type.kind == Kind::json)
        return formatted("if(json_type({}) = 'NULL', 'null ', {})", value, text);
    return type.kind <= Kind::decimal ? text : leaf_string(type, value);
}

std::string json_sql(const Shape& shape, const std::string& value, int depth) {
    const std::string item = formatted("_e{}", depth);
    const auto member = [&](std::size_t place, const std::string& its_value) {
        return formatted("coalesce({}, 'null')",
                         json_sql(shape.members[place], its_value, depth + 1));
    };
    const auto joined = [&](const std::string& list, const std::string& each) {
        return formatted(
            "coalesce(list_aggregate(list_transform({}, lambda {}: {}), 'string_agg', ','), '')",
            list, item, each);
    };
    const auto named_member = [&](std::size_t place, std::string_view extract) {
        const std::string name = quoted(shape.names[place], '\'');
        return formatted("concat(to_json({}), ':', {})", name,
                         member(place, formatted("{}({}, {})", extract, value, name)));
    };
    Strings parts;
    switch (shape.form) {
    case Shape::Form::leaf: return leaf_json(shape.leaf, value);
    case Shape::Form::list:
        return formatted("CASE WHEN {} IS NOT NULL THEN concat('[', {}, ']') END", value,
                         joined(value, member(0, item)));
    case Shape::Form::map:
        parts = {joined(formatted("map_entries({})", value),
                        formatted("concat({}, ':', {})",
                                  leaf_string(shape.members[0].leaf,
                                              formatted("struct_extract({}, 'key')", item)),
                                  member(1, formatted("struct_extract({}, 'value')", item))))};
        break;
    case Shape::Form::record:
        for (std::size_t i = 0; i < shape.names.size(); ++i)
            parts.push_back(named_member(i, "struct_extract"));
        break;
    case Shape::Form::choice:
        parts = {formatted("CASE union_tag({})", value)};
        for (std::size_t i = 0; i < shape.names.size(); ++i)
            parts[0] += formatted(" WHEN {} THEN {}", quoted(shape.names[i], '\''),
                                  named_member(i, "union_extract"));
        parts[0] += " END";
    }
    return formatted("CASE WHEN {} IS NOT NULL THEN concat('{{', {}, '}}') END", value,
                     join(parts, ", ',', "));
}

}  // namespace

std::string text_sql(const Type& type, const std::string& value) {
    return type.wire == nested ? json_sql(shape_of(type.native), value, 0)
                               : leaf_text(type, value, " ", "");
}

}  // namespace rowhaul::duckdb
