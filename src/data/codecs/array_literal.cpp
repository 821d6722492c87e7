#include "data/codecs/array_literal.hpp"

#include "data/codecs/json.hpp"

namespace rowhaul {
namespace {

std::string quoted_element(std::string_view element) {
    return '"' + replace_all(replace_all(element, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string_view take_string_or_object(std::string_view& json) {
    const char* start = json.data();
    int depth = 0;
    do {
        if (json[0] == '"') {
            take_json_string(json);
        } else {
            depth += static_cast<int>(json[0] == '{') - static_cast<int>(json[0] == '}');
            json.remove_prefix(1);
        }
    } while (depth > 0);
    return {start, json.data()};
}

}  // namespace

std::string array_literal(const Strings& elements) {
    return '{' + join(elements, ",", quoted_element) + '}';
}

std::optional<std::string> array_literal_from_json(std::string_view json, bool of_json) {
    if (!trim(json).starts_with('[') || !scan_json(json)) return std::nullopt;
    std::string literal;
    while (!(json = trim(json)).empty()) {
        if (json[0] == '"' && !of_json) {
            literal += quoted_element(take_json_string(json));
        } else if (json[0] == '"' || json[0] == '{') {
            literal += quoted_element(take_string_or_object(json));
        } else {
            // Numbers, true, false and null read the same in both.
            literal += json[0] == '[' ? '{' : json[0] == ']' ? '}' : json[0];
            json.remove_prefix(1);
        }
    }
    return literal;
}

Strings array_elements(std::string_view literal) {
    Strings elements;
    std::string element;
    // Its length without the bare white space at its end.
    std::size_t length = 0;
    bool in_quotes = false;
    bool bare = true;
    for (std::size_t i = literal.find('{'); i < literal.size(); ++i) {
        const char c = literal[i];
        const bool escape = c == '\\' && i + 1 < literal.size();
        if (c == '"') {
            in_quotes = !in_quotes;
            bare = false;
        } else if (!in_quotes && (c == '{' || c == '}' || c == ',')) {
            element.resize(std::exchange(length, 0));
            if (!bare || (!element.empty() && !equal_ignoring_case(element, "null"))) {
                elements.push_back(element);
            }
            element.clear();
            bare = true;
        } else if (in_quotes || !trim({&c, 1}).empty()) {
            element += escape ? literal[++i] : c;
            length = element.size();
            bare = bare && !escape;
        } else if (!element.empty()) {
            element += c;
        }
    }
    return elements;
}

}  // namespace rowhaul
