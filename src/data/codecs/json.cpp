#include "data/codecs/json.hpp"

#include <charconv>
#include <forward_list>
#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "base/utf8.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul {
namespace {

std::optional<char32_t> take_code_unit(std::string_view& text) {
    unsigned unit = 0;
    if (text.size() < 6 || !text.starts_with("\\u") ||
        std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) {
        return std::nullopt;
    }
    text.remove_prefix(6);
    return unit;
}

bool is_surrogate(char32_t point) {
    return point >= 0xD800 && point <= 0xDFFF;
}

/// Takes one backslash escape, or a pair of surrogates.
std::optional<char32_t> take_escape(std::string_view& text) {
    const auto simple = text.size() > 1 ? std::string_view("\"\\/bfnrt").find(text[1]) : 8;
    if (simple < 8) {
        text.remove_prefix(2);
        return "\"\\/\b\f\n\r\t"[simple];
    }
    const auto high = take_code_unit(text);
    if (!high || *high >> 10 != 0xD800 >> 10) return high;
    auto rest = text;
    const auto low = take_code_unit(rest);
    if (!low || *low >> 10 != 0xDC00 >> 10) return high;
    text = rest;
    return 0x10000 + ((*high & 0x3FF) << 10 | (*low & 0x3FF));
}

/// MySQL keeps 64-bit integers, and reads all else by a method that is exact only for few digits
/// and small exponents.
bool survives_as_machine_number(std::string_view text, const Digits& digits) {
    std::uint64_t large = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), large);
    if (to_integer(text) || (error == std::errc() && end == text.end()) || digits.is_zero()) {
        return true;
    }
    const int last = digits.exponent - static_cast<int>(digits.fraction.size());
    return digits.highest() - last < 15 && std::abs(last) <= 22;
}

bool repeats(std::span<std::string_view> keys) {
    if (keys.size() > 12) {
        std::ranges::sort(keys);
        return std::ranges::adjacent_find(keys) != keys.end();
    }
    for (std::size_t i = 1; i < keys.size(); ++i) {
        const auto is_same = [key = keys[i]](std::string_view other) {
            return key.size() == other.size() && (key.empty() || key[0] == other[0]) &&
                   key == other;
        };
        if (std::ranges::any_of(keys.first(i), is_same)) return true;
    }
    return false;
}

/// Iterative, so that depth costs no stack.
class Scanner {
public:
    [[gnu::flatten]] std::optional<JsonTraits> run(std::string_view text) {
        rest_ = text;
        traits_ = {0, false, false, false};
        open_.clear();
        keys_.clear();
        unescaped_.clear();
        do {
            if (!open_or_take_value() || !close_values()) return std::nullopt;
        } while (!open_.empty());
        skip_space();
        return rest_.empty() ? std::optional(traits_) : std::nullopt;
    }

private:
    struct Container {
        char closer;
        std::size_t first_key;
    };

    void skip_space() {
        const auto is_space = [](char c) {
            return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
        };
        while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
    }

    bool take(std::string_view word) {
        skip_space();
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    /// Goes down to the first value that has no members, and takes it.
    bool open_or_take_value() {
        for (;;) {
            const bool object = take("{");
            if (!object && !take("[")) return take_scalar();
            traits_.depth = std::max(traits_.depth, static_cast<int>(open_.size()) + 1);
            if (take(object ? "}" : "]")) return true;
            open_.push_back({object ? '}' : ']', keys_.size()});
            if (object && !take_key()) return false;
        }
    }

    /// Goes on to where the next value starts, or to the end of the outermost one.
    bool close_values() {
        while (!open_.empty()) {
            const Container inner = open_.back();
            if (take(",")) return inner.closer == ']' || take_key();
            if (!take({&inner.closer, 1})) return false;
            traits_.duplicate_keys |= repeats(std::span(keys_).subspan(inner.first_key));
            keys_.resize(inner.first_key);
            open_.pop_back();
        }
        return true;
    }

    bool take_key() {
        skip_space();
        auto key = rest_;
        if (!take_string()) return false;
        keys_.push_back(has_escapes_ ? unescaped_.emplace_front(take_json_string(key))
                                     : std::string_view(key.begin() + 1, rest_.begin() - 1));
        return take(":");
    }

    void skip_plain() {
        const auto is_special = [](Lanes bytes) {
            return (bytes == '"') | (bytes == '\\') | (bytes < ' ');
        };
        for (; rest_.size() >= sizeof(Lanes); rest_.remove_prefix(sizeof(Lanes))) {
            if (const std::uint64_t marks = marks_of(rest_.data(), is_special); marks != 0)
                return rest_.remove_prefix(std::countr_zero(marks));
        }
    }

    bool take_string() {
        if (!take("\"")) return false;
        has_escapes_ = false;
        while (skip_plain(), !rest_.empty() && rest_[0] != '"') {
            if (static_cast<unsigned char>(rest_[0]) < ' ') return false;
            if (rest_[0] != '\\') {
                rest_.remove_prefix(1);
                continue;
            }
            has_escapes_ = true;
            const auto point = take_escape(rest_);
            if (!point) return false;
            traits_.odd_escapes |= *point == 0 || is_surrogate(*point);
        }
        return take("\"");
    }

    bool take_scalar() {
        if (rest_.starts_with('"')) return take_string();
        if (take("true") || take("false") || take("null")) return true;
        // A short whole number needs no closer look.
        const std::size_t whole = std::ranges::find_if_not(rest_, is_digit) - rest_.begin();
        if (whole > 0 && whole < std::min(rest_.size(), 16UL) && rest_[0] != '0' &&
            (rest_[whole] == ',' || (rest_[whole] | 32) == '}'))
            return rest_.remove_prefix(whole), true;
        const auto text = rest_.substr(0, rest_.find_first_not_of("+-.0123456789eE"));
        const auto digits = scan_number(text);
        if (!digits || text[0] == '+' || digits->whole.empty() ||
            (digits->whole.size() > 1 && digits->whole[0] == '0') ||
            (digits->fraction.empty() && text.contains('.'))) {
            return false;
        }
        traits_.long_numbers |= !survives_as_machine_number(text, *digits);
        rest_.remove_prefix(text.size());
        return true;
    }

    std::string_view rest_;
    JsonTraits traits_;
    std::vector<Container> open_;
    std::vector<std::string_view> keys_;
    std::forward_list<std::string> unescaped_;
    /// Of the last string.
    bool has_escapes_ = false;
};

}  // namespace

std::optional<JsonTraits> scan_json(std::string_view text) {
    // It keeps its room from one text to the next.
    thread_local Scanner scanner;
    return scanner.run(text);
}

JsonTraits widest(const JsonTraits& a, const JsonTraits& b) {
    return {std::max(a.depth, b.depth), a.long_numbers || b.long_numbers,
            a.duplicate_keys || b.duplicate_keys, a.odd_escapes || b.odd_escapes};
}

std::string take_json_string(std::string_view& text) {
    std::string content;
    text.remove_prefix(1);
    while (text[0] != '"') {
        const auto plain = text.substr(0, text.find_first_of("\"\\"));
        content += plain;
        text.remove_prefix(plain.size());
        if (text[0] == '\\') append_utf8(content, take_escape(text).value());
    }
    text.remove_prefix(1);
    return content;
}

void write_json_string(std::string_view text, Bytes& out) {
    out.put('"');
    write_json_characters(text, out);
    out.put('"');
}

void write_json_characters(std::string_view text, Bytes& out) {
    const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    while (true) {
        const std::size_t plain = std::ranges::find_if(text, is_special) - text.begin();
        out.append(text.substr(0, plain));
        if (plain == text.size()) return;
        out.put('\\');
        if (const auto simple = std::string_view("\"\\\b\f\n\r\t").find(text[plain]);
            simple != text.npos) {
            out.put("\"\\bfnrt"[simple]);
        } else {
            out.append("u00" + to_hex(text.substr(plain, 1)));
        }
        text.remove_prefix(plain + 1);
    }
}

}  // namespace rowhaul
