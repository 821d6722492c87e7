#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowhaul {

/// How one database's SQL marks strings, names and comments.
struct SqlSyntax {
    /// Backslash escapes and "strings", `names`, and # comments.
    bool backslash_strings = false;
    /// $tag$ strings $tag$, E'strings' and nested comments.
    bool dollar_strings = false;
    /// [names] and `names`.
    bool bracket_names = false;
    /// With `backslash_strings`: "this" is a name all the same, and names have those escapes too.
    bool backslash_names = false;
};

struct Token {
    enum class Type { word, name, string, number, parameter, symbol };
    Type type;
    std::string_view text;
    /// How many parentheses are open around it.
    int depth;

    bool is(std::string_view keyword_or_symbol) const;
    bool is_any(std::initializer_list<std::string_view> choices) const;
    /// A string's or name's content, without quotes and escapes.
    std::string content(const SqlSyntax& syntax) const;
};

using Tokens = std::span<const Token>;

/// Comments and white space are left out. The tokens point into `sql`.
std::vector<Token> tokenize(std::string_view sql, const SqlSyntax& syntax);
/// The text from the first token to the last.
std::string text_of(Tokens tokens);
/// The parenthesis at `open`, up to and including the one that closes it.
Tokens parenthesised(Tokens tokens, std::size_t open);
/// The comma-separated items within the first parenthesis.
std::vector<Tokens> list_items(Tokens tokens);
/// Without the parentheses that enclose the whole.
Tokens unwrapped(Tokens tokens);
/// The position of a keyword at the first token's depth, or the number of tokens.
std::size_t find_keyword(Tokens tokens, std::string_view keyword);
inline bool has_keyword(Tokens tokens, std::string_view keyword) {
    return find_keyword(tokens, keyword) < tokens.size();
}

/// The text to put in place of `tokens[at]`, or nothing to keep it.
using Rewriter = std::function<std::optional<std::string>(Tokens tokens, std::size_t at)>;
/// Asks about each token in turn. Comments and white space stay as they are.
std::string rewrite_tokens(std::string_view sql, const SqlSyntax& syntax, const Rewriter& rewriter);

}  // namespace rowhaul
