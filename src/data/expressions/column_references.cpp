#include "data/expressions/column_references.hpp"

namespace rowhaul {
namespace {

/// The token is a keyword after which a value comes.
bool leads_to_value(Tokens tokens, std::size_t at, bool in_place_of_value,
                    const SqlSyntax& syntax) {
    const Token& token = tokens[at];
    if (token.is_any({"AND", "OR", "CASE", "WHEN", "THEN", "ELSE", "IS", "IN", "BETWEEN", "FROM",
                      "WHERE", "DISTINCT", "ESCAPE", "TO", "SELECT"}))
        return true;
    if (in_place_of_value) {
        // In SQLite, the others can be the names of columns.
        return token.is("NOT") ||
               (!syntax.bracket_names && token.is_any({"BOTH", "LEADING", "TRAILING", "VARIADIC",
                                                       "INTERVAL", "BINARY", "SYMMETRIC"}));
    }
    return token.is_any({"LIKE", "ILIKE", "RLIKE", "GLOB", "REGEXP", "MATCH", "FOR", "PLACING",
                         "DIV", "MOD", "XOR"}) ||
           (token.is("ZONE") && at >= 2 && tokens[at - 2].is("AT"));
}

/// For a word or a name that stands where a value can.
bool is_column(Tokens tokens, std::size_t at) {
    const auto next_is = [&](std::size_t step, std::string_view text) {
        return at + step < tokens.size() && tokens[at + step].is(text);
    };
    const bool names_literal = at + 1 < tokens.size() && tokens[at + 1].type == Token::Type::string;
    const bool names_argument = next_is(1, "=") && next_is(2, ">");
    const bool names_setting =
        at >= 2 && tokens[at - 2].is_any({"EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "WITH"}) &&
        tokens[at - 1].is("(");
    return !next_is(1, "(") && !names_literal && !names_argument && !names_setting &&
           !tokens[at].is_any({"NULL", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"});
}

}  // namespace

std::vector<std::size_t> column_references(Tokens tokens, const SqlSyntax& syntax, SqlPiece piece) {
    std::vector<std::size_t> places;
    bool wants_value = piece == SqlPiece::expression;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        const Tokens rest = tokens.subspan(at + 1);
        const bool is_name = token.type == Token::Type::name;
        if (token.type == Token::Type::symbol) {
            wants_value = !token.is_any({")", "]", "::", "."});
        } else if (token.is("OPERATOR") && !rest.empty() && rest[0].is("(")) {
            at += parenthesised(rest, 0).size();
            wants_value = true;
        } else if (leads_to_value(tokens, at, wants_value, syntax)) {
            wants_value = true;
        } else if (wants_value && !rest.empty() && rest[0].is(".")) {
            ++at;
        } else {
            // MySQL quotes every column, and nothing else; a number may follow as an index's
            // prefix.
            if ((is_name && syntax.backslash_strings) ||
                (wants_value && (is_name || token.type == Token::Type::word) &&
                 is_column(tokens, at)))
                places.push_back(at);
            wants_value = false;
        }
    }
    return places;
}

}  // namespace rowhaul
