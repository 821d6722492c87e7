#include "data/codecs/json.hpp"

#include <charconv>
#include <span>
#include <vector>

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

/// Iterative, so that depth costs no stack.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    std::optional<JsonTraits> run() {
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
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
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
            const auto keys = std::span(keys_).subspan(inner.first_key);
            std::ranges::sort(keys);
            traits_.duplicate_keys |= std::ranges::adjacent_find(keys) != keys.end();
            keys_.resize(inner.first_key);
            open_.pop_back();
        }
        return true;
    }

    bool take_key() {
        skip_space();
        auto key = rest_;
        if (!take_string()) return false;
        keys_.push_back(take_json_string(key));
        return take(":");
    }

    bool take_string() {
        if (!take("\"")) return false;
        while (!rest_.empty() && rest_[0] != '"') {
            if (static_cast<unsigned char>(rest_[0]) < ' ') return false;
            if (rest_[0] != '\\') {
                rest_.remove_prefix(1);
                continue;
            }
            const auto point = take_escape(rest_);
            if (!point) return false;
            traits_.odd_escapes |= *point == 0 || is_surrogate(*point);
        }
        return take("\"");
    }

    bool take_scalar() {
        if (rest_.starts_with('"')) return take_string();
        if (take("true") || take("false") || take("null")) return true;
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
    JsonTraits traits_{0, false, false, false};
    std::vector<Container> open_;
    Strings keys_;
};

}  // namespace

std::optional<JsonTraits> scan_json(std::string_view text) {
    return Scanner(text).run();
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
    const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    out.put('"');
    while (true) {
        const std::size_t plain = std::ranges::find_if(text, is_special) - text.begin();
        out.append(text.substr(0, plain));
        if (plain == text.size()) return out.put('"');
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
