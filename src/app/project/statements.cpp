#include "app/project/statements.hpp"

#include "api/target_parts.hpp"
#include "base/fail.hpp"
#include "base/utf8.hpp"

namespace rowhaul::project {
namespace {

bool is_any(Tokens tokens, std::size_t at, std::initializer_list<std::string_view> words) {
    return at < tokens.size() &&
           std::ranges::any_of(words, [&](std::string_view word) { return tokens[at].is(word); });
}

bool starts_routine(Tokens tokens) {
    if (is_any(tokens, 0, {"BEGIN"})) return is_any(tokens, 1, {"NOT"});
    if (!is_any(tokens, 0, {"CREATE"})) return false;
    for (std::size_t i = 1; i < tokens.size(); ++i) {
        if (is_any(tokens, i, {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"})) return true;
        if (is_any(tokens, i, {"TABLE", "VIEW", "INDEX", "TYPE", "AS", ";"})) break;
    }
    return false;
}

/// The place of the semicolon that ends the first statement, or the number of tokens.
std::size_t end_of_statement(Tokens tokens) {
    const bool has_body = starts_routine(tokens);
    int open_blocks = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i].depth > tokens[0].depth) continue;
        if (tokens[i].is(";") && open_blocks <= 0) return i;
        if (!has_body || (i > 0 && tokens[i - 1].is("."))) continue;
        if (tokens[i].is("BEGIN") || (tokens[i].is("CASE") && !tokens[i - 1].is("END")))
            ++open_blocks;
        if (tokens[i].is("END") && !is_any(tokens, i + 1, {"IF", "LOOP", "WHILE", "REPEAT", "FOR"}))
            --open_blocks;
    }
    return tokens.size();
}

bool opens_transaction(Tokens tokens) {
    const bool is_no_block =
        tokens.size() == 1 || is_any(tokens, 1,
                                     {";", "TRANSACTION", "TRAN", "WORK", "ISOLATION", "READ",
                                      "DEFERRED", "IMMEDIATE", "EXCLUSIVE"});
    return (is_any(tokens, 0, {"BEGIN"}) && is_no_block) ||
           (is_any(tokens, 0, {"START"}) && is_any(tokens, 1, {"TRANSACTION"}));
}

bool ends_transaction(Tokens tokens) {
    return is_any(tokens, 0, {"COMMIT", "END", "ROLLBACK"}) &&
           find_keyword(tokens, "TO") == tokens.size();
}

/// For other statements, databases give the rows that they read, or an earlier count.
bool changes_rows(Tokens tokens) {
    const std::initializer_list<std::string_view> verbs{"INSERT", "UPDATE", "DELETE", "MERGE",
                                                        "REPLACE"};
    if (!is_any(tokens, 0, {"WITH"})) return is_any(tokens, 0, verbs);
    return std::ranges::any_of(verbs, [&](std::string_view verb) {
        return find_keyword(tokens, verb) < find_keyword(tokens, "SELECT");
    });
}

/// A transaction would refuse it, or make it do nothing.
bool needs_no_transaction(Tokens tokens) {
    return opens_transaction(tokens) || ends_transaction(tokens) ||
           is_any(tokens, 0, {"VACUUM", "PRAGMA", "ATTACH", "DETACH"}) ||
           (!tokens.empty() && find_keyword(tokens, "CONCURRENTLY") < tokens.size());
}

}  // namespace

Strings split_statements(std::string_view sql, const SqlSyntax& syntax) {
    const std::vector<Token> all = tokenize(sql, syntax);
    Strings statements;
    const char* start = sql.data();
    for (Tokens rest = all;;) {
        const std::size_t end = end_of_statement(rest);
        const bool is_last = end == rest.size();
        const std::string_view text(start, is_last ? sql.end() : rest[end].text.begin());
        // MySQL runs such a comment.
        if (end > 0 || text.contains("/*!")) statements.emplace_back(trim(text));
        if (is_last) return statements;
        start = rest[end].text.end();
        rest = rest.subspan(end + 1);
    }
}

Strings parameters_of(std::string_view sql, const SqlSyntax& syntax) {
    Strings names;
    for (const Token& token : tokenize(sql, syntax)) {
        if (token.type == Token::Type::parameter) names.emplace_back(token.text.substr(1));
    }
    return names;
}

bool defines_routine(std::string_view sql, const SqlSyntax& syntax) {
    return starts_routine(tokenize(sql, syntax));
}

bool may_be_block(std::string_view sql, const SqlSyntax& syntax) {
    const std::vector<Token> tokens = tokenize(sql, syntax);
    return starts_routine(tokens) || is_any(tokens, 0, {"DECLARE", "IF"}) ||
           is_any(tokens, 1, {"PACKAGE"}) || is_any(tokens, 3, {"PACKAGE"}) ||
           (is_any(tokens, 0, {"BEGIN"}) && !opens_transaction(tokens));
}

std::string label_of(std::string_view sql, const SqlSyntax& syntax) {
    const std::vector<Token> tokens = tokenize(sql, syntax);
    const auto string = std::ranges::find(tokens, Token::Type::string, &Token::type);
    const std::string words =
        string == tokens.begin() ? "" : one_line(text_of({tokens.begin(), string}));
    const std::string label(utf8_prefix(words, std::string::npos, 60));
    return string == tokens.end() && label == words ? label : label + " ...";
}

void check_statements(const Strings& statements, const SqlSyntax& syntax) {
    if (statements.empty()) fail(ErrorKind::usage, "the SQL holds no statement");
    bool is_open = false;
    for (const std::string& sql : statements) {
        const std::vector<Token> tokens = tokenize(sql, syntax);
        is_open = opens_transaction(tokens) || (is_open && !ends_transaction(tokens));
        if (is_any(tokens, 0, {"COPY"}) &&
            std::min(find_keyword(tokens, "STDIN"), find_keyword(tokens, "STDOUT")) < tokens.size())
            fail(ErrorKind::usage, "a step has no STDIN or STDOUT for COPY; use a load");
        if (is_any(tokens, 0, {"DELIMITER"}))
            fail(ErrorKind::usage, "DELIMITER is not needed; end each statement with a semicolon");
    }
    if (is_open) {
        fail(ErrorKind::usage,
             "the SQL begins a transaction and does not commit it; each step has its own "
             "connection");
    }
}

void run_statements(Sessions& sessions, const Strings& statements, const Parameters& parameters,
                    bool as_one, std::vector<std::uint64_t>& affected) {
    const auto target = sessions.open_target();
    StatementTarget& database = *target->part<StatementTarget>();
    const auto tokens = collect(statements, [&](const std::string& sql) {
        return tokenize(sql, target->types().can.syntax);
    });
    as_one &= statements.size() > 1 && std::ranges::none_of(tokens, needs_no_transaction);

    // Also without a transaction, since this turns SQLite's foreign keys on.
    database.begin();
    if (!as_one) database.commit();
    std::vector<std::uint64_t> counts;
    for (std::size_t i = 0; i < statements.size(); ++i) {
        const auto execute = [&] { return database.execute(statements[i], parameters); };
        const std::uint64_t rows = statements.size() == 1
                                       ? execute()
                                       : in_context(formatted("statement {}", i + 1), execute);
        (as_one ? counts : affected).push_back(changes_rows(tokens[i]) ? rows : 0);
    }
    if (as_one) sessions.shielded([&] { database.commit(); });
    extend(affected, counts);
}

}  // namespace rowhaul::project
