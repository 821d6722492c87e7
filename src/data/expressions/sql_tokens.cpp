#include "data/expressions/sql_tokens.hpp"

#include <charconv>

#include "base/strings.hpp"
#include "base/utf8.hpp"

namespace rowhaul {
namespace {

bool starts_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

bool continues_word(char c) {
    return starts_word(c) || is_digit(c) || c == '$';
}

class Tokenizer {
public:
    Tokenizer(std::string_view sql, const SqlSyntax& syntax) : sql_(sql), syntax_(syntax) {}

    std::vector<Token> all() {
        std::vector<Token> tokens;
        int depth = 0;
        while (skip_blanks(), at_ < sql_.size()) {
            const std::size_t start = at_;
            const Token::Type type = scan();
            const auto text = sql_.substr(start, at_ - start);
            if (text == ")") --depth;
            tokens.push_back({type, text, depth});
            if (text == "(") ++depth;
        }
        return tokens;
    }

private:
    char peek(std::size_t ahead = 0) const {
        return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
    }

    void skip_past(std::string_view end) {
        const auto found = sql_.find(end, at_);
        at_ = found == std::string_view::npos ? sql_.size() : found + end.size();
    }

    void skip_while(bool (*wanted)(char)) {
        while (wanted(peek())) ++at_;
    }

    bool at_line_comment() const {
        const bool dashes = peek() == '-' && peek(1) == '-';
        if (!syntax_.backslash_strings) return dashes;
        return peek() == '#' || (dashes && static_cast<unsigned char>(peek(2)) <= ' ');
    }

    void skip_block_comment() {
        int open = 0;
        do {
            const bool opens =
                peek() == '/' && peek(1) == '*' && (open == 0 || syntax_.dollar_strings);
            const bool closes = peek() == '*' && peek(1) == '/';
            open += static_cast<int>(opens) - static_cast<int>(closes);
            at_ += opens || closes ? 2 : 1;
        } while (open > 0 && at_ < sql_.size());
    }

    void skip_blanks() {
        while (at_ < sql_.size()) {
            if (static_cast<unsigned char>(peek()) <= ' ') {
                ++at_;
            } else if (at_line_comment()) {
                skip_past("\n");
            } else if (peek() == '/' && peek(1) == '*') {
                skip_block_comment();
            } else {
                return;
            }
        }
    }

    void skip_quoted(bool backslashes) {
        const char quote = sql_[at_++];
        while (at_ < sql_.size()) {
            const char c = sql_[at_++];
            if (c == quote && peek() != quote) return;
            if ((c == quote || (c == '\\' && backslashes)) && at_ < sql_.size()) ++at_;
        }
    }

    bool skip_dollar_string() {
        std::size_t end = 1;
        while (starts_word(peek(end)) || (end > 1 && is_digit(peek(end)))) ++end;
        if (peek(end) != '$') return false;
        const auto tag = sql_.substr(at_, end + 1);
        at_ += tag.size();
        skip_past(tag);
        return true;
    }

    void skip_number() {
        while (continues_word(peek()) || peek() == '.') {
            const bool exponent = (peek() | 32) == 'e' && (peek(1) == '-' || peek(1) == '+');
            at_ += exponent ? 2 : 1;
        }
    }

    Token::Type scan() {
        using enum Token::Type;
        const char c = peek();
        if (c == '\'' || (c == '"' && syntax_.backslash_strings && !syntax_.backslash_names)) {
            skip_quoted(syntax_.backslash_strings);
            return string;
        }
        if (c == '"' || (c == '`' && !syntax_.dollar_strings)) {
            skip_quoted(syntax_.backslash_names);
            return name;
        }
        if (c == '[' && syntax_.bracket_names) {
            skip_past("]");
            return name;
        }
        if (syntax_.dollar_strings && (c | 32) == 'e' && peek(1) == '\'') {
            ++at_;
            skip_quoted(true);
            return string;
        }
        if (syntax_.dollar_strings && c == '$' && skip_dollar_string()) return string;
        if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
            skip_number();
            return number;
        }
        if (starts_word(c)) {
            skip_while(continues_word);
            return word;
        }
        // Straight after a value, a colon is part of a slice or a struct: a[1:n], {'a':n}.
        const bool in_slice = at_ > 0 && (continues_word(sql_[at_ - 1]) ||
                                          std::string_view("'\")]").contains(sql_[at_ - 1]));
        ++at_;
        if (c == ':' && peek() == ':') {
            ++at_;
        } else if (c == ':' && starts_word(peek()) && !in_slice) {
            skip_while(continues_word);
            return parameter;
        }
        return symbol;
    }

    std::string_view sql_;
    SqlSyntax syntax_;
    std::size_t at_ = 0;
};

char unescaped(char c) {
    switch (c) {
    case '0': return '\0';
    case 'b': return '\b';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'Z': return '\x1a';
    default: return c;
    }
}

/// Takes up to `most` digits.
std::optional<char32_t> take_code(std::string_view& text, std::size_t most, int base) {
    unsigned code = 0;
    const auto digits = text.substr(0, most);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, base);
    if (error != std::errc()) return std::nullopt;
    text = {end, text.end()};
    return code;
}

/// Takes what follows a backslash in an E'string'.
void take_escape(std::string_view& text, std::string& content) {
    if (const auto byte = take_code(text, 3, 8)) {
        content += static_cast<char>(*byte);
        return;
    }
    const char letter = text[0];
    text.remove_prefix(1);
    const std::size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    auto code = take_code(text, digits, 16);
    if (!code) {
        content += letter == 'f' ? '\f' : letter == 'Z' ? letter : unescaped(letter);
    } else if (letter == 'x') {
        content += static_cast<char>(*code);
    } else {
        if (*code >> 10 == 0xD800 >> 10 && text.starts_with("\\u")) {
            text.remove_prefix(2);
            code = 0x10000 + ((*code & 0x3FF) << 10 | (take_code(text, 4, 16).value_or(0) & 0x3FF));
        }
        append_utf8(content, *code);
    }
}

/// `text` is what follows the E and its quote.
std::string escape_string_content(std::string_view text) {
    std::string content;
    while (text.size() > 1) {
        const char c = text[0];
        text.remove_prefix(c == '\'' ? 2 : 1);
        if (c == '\\') {
            take_escape(text, content);
        } else {
            content += c;
        }
    }
    return content;
}

}  // namespace

bool Token::is(std::string_view keyword_or_symbol) const {
    return equal_ignoring_case(text, keyword_or_symbol);
}

bool Token::is_any(std::initializer_list<std::string_view> choices) const {
    return std::ranges::any_of(choices, [&](std::string_view choice) { return is(choice); });
}

std::string Token::content(const SqlSyntax& syntax) const {
    if ((type != Type::string && type != Type::name) || text.size() < 2) return std::string(text);
    if (text[0] == '$') {
        const auto tag = text.substr(0, text.find('$', 1) + 1);
        const auto rest = text.substr(tag.size());
        return std::string(rest.substr(0, rest.find(tag)));
    }
    if ((text[0] | 32) == 'e') return escape_string_content(text.substr(2));
    const bool backslashes =
        type == Type::string ? syntax.backslash_strings : syntax.backslash_names;
    std::string result;
    for (std::size_t i = 1; i + 1 < text.size(); ++i) {
        if (backslashes && text[i] == '\\') {
            // These two keep their backslash, for the sake of LIKE.
            if (text[i + 1] == '%' || text[i + 1] == '_') result += '\\';
            ++i;
            result += syntax.backslash_names && text[i] == 'f' ? '\f' : unescaped(text[i]);
            continue;
        }
        result += text[i];
        if (text[i] == text.back()) ++i;
    }
    return result;
}

std::vector<Token> tokenize(std::string_view sql, const SqlSyntax& syntax) {
    return Tokenizer(sql, syntax).all();
}

std::string text_of(Tokens tokens) {
    if (tokens.empty()) return {};
    return {tokens.front().text.begin(), tokens.back().text.end()};
}

Tokens parenthesised(Tokens tokens, std::size_t open) {
    if (open >= tokens.size()) return {};
    std::size_t close = open + 1;
    while (close < tokens.size() && tokens[close].depth > tokens[open].depth) ++close;
    return tokens.subspan(open, std::min(close + 1, tokens.size()) - open);
}

std::vector<Tokens> list_items(Tokens tokens) {
    const Tokens list = parenthesised(tokens, find_keyword(tokens, "("));
    std::vector<Tokens> items;
    for (std::size_t start = 1, i = 1; i < list.size(); ++i) {
        if (i + 1 == list.size() || (list[i].is(",") && list[i].depth == list[0].depth + 1)) {
            if (i > start) items.push_back(list.subspan(start, i - start));
            start = i + 1;
        }
    }
    return items;
}

Tokens unwrapped(Tokens tokens) {
    while (tokens.size() > 2 && tokens[0].is("(") &&
           parenthesised(tokens, 0).size() == tokens.size()) {
        tokens = tokens.subspan(1, tokens.size() - 2);
    }
    return tokens;
}

std::size_t find_keyword(Tokens tokens, std::string_view keyword) {
    return std::ranges::find_if(tokens,
                                [&](const Token& token) {
                                    return token.depth == tokens[0].depth && token.is(keyword);
                                }) -
           tokens.begin();
}

std::string rewrite_tokens(std::string_view sql, const SqlSyntax& syntax,
                           const Rewriter& rewriter) {
    const auto tokens = tokenize(sql, syntax);
    std::string result;
    const char* copied = sql.begin();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const auto replacement = rewriter(tokens, at);
        if (!replacement) continue;
        result.append(copied, tokens[at].text.begin()).append(*replacement);
        copied = tokens[at].text.end();
    }
    return result.append(copied, sql.end());
}

}  // namespace rowhaul
