#include <map>

#include "base/format.hpp"
#include "data/codecs/json.hpp"
#include "pipeline/compare/canonical.hpp"

namespace rowhaul {
namespace {

/// Takes the next character that is not a space.
char take_mark(std::string_view& text) {
    text.remove_prefix(text.find_first_not_of(" \t\r\n"));
    const char mark = text[0];
    if (std::string_view("[]{},:").contains(mark)) text.remove_prefix(1);
    return mark;
}

bool ends_here(std::string_view& text, char closer) {
    std::string_view ahead = text;
    if (take_mark(ahead) != closer) return false;
    text = ahead;
    return true;
}

std::string counted(const std::string& content) {
    return formatted("\"{}:{}", content.size(), content);
}

/// `text` starts with valid JSON.
void take_value(std::string_view& text, std::string& out) {
    const char mark = take_mark(text);
    if (mark == '"') {
        out += counted(take_json_string(text));
    } else if (mark == '[') {
        out += '[';
        for (bool more = !ends_here(text, ']'); more; more = take_mark(text) == ',')
            take_value(text, out);
        out += ']';
    } else if (mark == '{') {
        std::multimap<std::string, std::string> members;
        for (bool more = !ends_here(text, '}'); more; more = take_mark(text) == ',') {
            take_mark(text);
            const auto member = members.emplace(take_json_string(text), "");
            take_mark(text);
            take_value(text, member->second);
        }
        out += '{';
        for (const auto& [name, value] : members) out += counted(name) + value;
        out += '}';
    } else {
        const auto word = text.substr(0, text.find_first_of(" \t\r\n,]}"));
        text.remove_prefix(word.size());
        Bytes scratch;
        out.append(canonical_number(word, scratch).value_or(word)).append(",");
    }
}

}  // namespace

void write_canonical_json(std::string_view text, Bytes& out) {
    // The stack must hold a call for each level.
    constexpr int deepest = 5000;
    const auto traits = scan_json(text);
    if (!traits || traits->depth > deepest) return out.append(text);
    std::string canonical;
    take_value(text, canonical);
    out.put('\0');
    out.append(canonical);
}

}  // namespace rowhaul
