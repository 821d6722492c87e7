#include "app/options/yaml.hpp"

#include <yaml.h>

#include "api/option.hpp"
#include "base/format.hpp"

namespace rowhaul::options {
namespace {

constexpr int max_depth = 32;
/// With each alias counted as what it stands for.
constexpr std::size_t max_values = 500'000;
constexpr std::size_t max_text_bytes = 4 * max_yaml_bytes;

[[noreturn]] void fail_at(std::size_t line, const std::string& message) {
    throw BadValue({.line = static_cast<int>(line)}, message);
}

std::string string_of(const yaml_char_t* text) {
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

/// The usual slips, told by the line on which the parser stopped.
std::string_view advice(std::string_view line) {
    if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) return "; indent with spaces";
    if (line.contains("\u00a0")) return "; use a plain space for the no-break space";
    if (line.starts_with("```")) return "; remove the ``` lines";
    if (line.contains("${")) return "; within { } or [ ], put a ${VARIABLE} in quotes";
    if (line.contains('\\'))
        return "; in \"double quotes\" a backslash escapes, so use 'single' ones";
    if (line.contains('*')) return "; put a value that starts with * in quotes";
    return "; check the indentation, and put a value that holds ': ' in quotes";
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {
        yaml_parser_initialize(&parser_);
        yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text_.data()),
                                     text_.size());
    }
    Parser(const Parser&) = delete;
    ~Parser() {
        yaml_event_delete(&event_);
        yaml_parser_delete(&parser_);
    }

    Value document() {
        Value root{.line = 1};
        while (advance() != YAML_STREAM_END_EVENT) {
            if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
            const std::size_t start = line();
            advance();
            Value next = value(0);
            if (next.shape == Value::Shape::null) continue;
            if (root.shape != Value::Shape::null)
                fail_at(start, "a second YAML document starts here; remove the ---");
            root = std::move(next);
        }
        return root;
    }

private:
    std::size_t line() const { return event_.start_mark.line + 1; }

    yaml_event_type_t advance() {
        yaml_event_delete(&event_);
        if (yaml_parser_parse(&parser_, &event_) == 0) fail_to_parse();
        return event_.type;
    }

    [[noreturn]] void fail_to_parse() const {
        const std::string problem = parser_.problem == nullptr ? "out of memory" : parser_.problem;
        if (parser_.error == YAML_READER_ERROR) {
            fail_at(std::ranges::count(text_.substr(0, parser_.problem_offset), '\n') + 1,
                    problem + "; save the file as UTF-8 text");
        }
        // A key without its colon shows only on the next line.
        const bool lacks_colon = problem == "could not find expected ':'";
        const std::size_t place = (lacks_colon ? parser_.context_mark : parser_.problem_mark).line;
        std::string_view rest = text_;
        for (std::size_t i = 0; i < place && rest.contains('\n'); ++i)
            rest.remove_prefix(rest.find('\n') + 1);
        const std::string context =
            parser_.context == nullptr || parser_.context_mark.line == place
                ? ""
                : formatted(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
        fail_at(place + 1, formatted("this is not valid YAML: {}{}{}", problem, context,
                                     advice(rest.substr(0, rest.find('\n')))));
    }

    void check_depth(int depth) const {
        if (depth > max_depth)
            fail_at(line(), formatted("values are nested more than {} deep", max_depth));
    }

    void spend(std::size_t text_bytes) {
        text_bytes_ += text_bytes;
        if (++values_ > max_values || text_bytes_ > max_text_bytes) {
            fail_at(line(), formatted("there are more than {} values or {} MiB of text, counting "
                                      "each alias as what it stands for",
                                      format_count(max_values), max_text_bytes / mebibyte));
        }
    }

    void count(const Value& copied, int depth) {
        check_depth(depth);
        spend(copied.key.size() + copied.text.size());
        for (const Value& item : copied.items) count(item, depth + 1);
    }

    Value value(int depth) {
        check_depth(depth);
        if (event_.type == YAML_ALIAS_EVENT) {
            const auto anchor = anchors_.find(string_of(event_.data.alias.anchor));
            if (anchor == anchors_.end())
                fail_at(
                    line(),
                    "this alias has no anchor before it; put a value that starts with * in quotes");
            count(anchor->second, depth);
            return anchor->second;
        }
        // These two fields lead the data of scalars, lists and maps alike.
        const std::string anchor = string_of(event_.data.scalar.anchor);
        const std::string tag = string_of(event_.data.scalar.tag);
        if (!tag.empty() && tag != YAML_STR_TAG)
            fail_at(line(), "tags are not read; put a value that starts with ! in quotes");
        spend(0);
        Value read = event_.type == YAML_SCALAR_EVENT           ? scalar(!tag.empty())
                     : event_.type == YAML_SEQUENCE_START_EVENT ? list(depth)
                                                                : map(depth);
        if (!anchor.empty()) count(anchors_[anchor] = read, depth);
        return read;
    }

    /// What word processors and web pages put in would become part of a name.
    void check_typography(std::string_view plain) const {
        if (plain.starts_with("“") || plain.starts_with("‘") || plain.starts_with("„"))
            fail_at(line(), "a value starts with a curly quote; use \" or '");
        if (plain.starts_with("\u00a0") || plain.ends_with("\u00a0") || plain.contains(":\u00a0"))
            fail_at(line(), "there is a no-break space here; use a plain one");
    }

    Value scalar(bool tagged) const {
        const auto& data = event_.data.scalar;
        Value read = Value::of({reinterpret_cast<const char*>(data.value), data.length});
        read.line = static_cast<int>(line());
        read.quoted = tagged || data.style != YAML_PLAIN_SCALAR_STYLE;
        if (read.text.contains('\0')) fail_at(line(), "a value cannot hold a NUL character");
        if (!read.quoted) check_typography(read.text);
        if (!read.quoted && one_of(read.text, {"", "~", "null", "Null", "NULL"}))
            read.shape = Value::Shape::null;
        return read;
    }

    Value list(int depth) {
        Value read{.shape = Value::Shape::list, .line = static_cast<int>(line())};
        while (advance() != YAML_SEQUENCE_END_EVENT) read.items.push_back(value(depth + 1));
        return read;
    }

    Value map(int depth) {
        Value read{.shape = Value::Shape::map, .line = static_cast<int>(line())};
        std::map<std::string, int> lines;
        std::vector<Value> merged;
        while (advance() != YAML_MAPPING_END_EVENT) {
            const int key_line = static_cast<int>(line());
            const Value key = value(depth + 1);
            if (key.shape == Value::Shape::list || key.shape == Value::Shape::map)
                fail_at(key_line, "a key must be a name; put a value that holds { } in quotes");
            if (const auto [first, is_new] = lines.emplace(key.text, key_line); !is_new)
                fail_at(key_line, formatted("{} is there twice; the first is on line {}", key.text,
                                            first->second));
            advance();
            Value item = value(depth + 1);
            item.key = key.text;
            item.line = key_line;
            if (key.text != "<<" || key.quoted) {
                read.items.push_back(std::move(item));
            } else {
                merged = item.shape == Value::Shape::list ? item.items : std::vector{item};
            }
        }
        for (Value& other : merged) {
            if (other.shape != Value::Shape::map) fail_at(other.line, "<< takes maps to merge");
            for (Value& item : other.items) {
                if (lines.emplace(item.key, item.line).second)
                    read.items.push_back(std::move(item));
            }
        }
        return read;
    }

    std::string_view text_;
    yaml_parser_t parser_{};
    yaml_event_t event_{};
    std::map<std::string, Value> anchors_;
    std::size_t values_ = 0;
    std::size_t text_bytes_ = 0;
};

}  // namespace

Value parse_yaml(std::string_view text) {
    if (text.size() > max_yaml_bytes)
        fail_at(1, formatted("it is larger than {} MiB", max_yaml_bytes / mebibyte));
    return Parser(text.empty() ? "" : text).document();
}

Value parse_yaml_word(std::string word) {
    const bool is_yaml = word == "null" || word.find_first_of("{'\"") == 0;
    return is_yaml ? parse_yaml(word) : Value::of(std::move(word));
}

}  // namespace rowhaul::options
