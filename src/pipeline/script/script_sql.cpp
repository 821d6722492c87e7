#include "pipeline/script/script_sql.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"

namespace rowhaul::js {
namespace {

/// Stands in a hole while the statement is examined.
constexpr std::string_view marker = "_rowhaul_value";

void check_verb(Tokens tokens, const Capabilities& can, bool joins) {
    const Token& verb = tokens[0];
    const std::string word = upper(verb.text);
    if (verb.is_any({"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE",
                     "PREPARE", "EXECUTE", "XA", "SET", "RESET", "DISCARD", "PRAGMA", "USE"}))
        fail("{} is not for a transform: rowhaul runs the transactions and sessions", word);
    const auto writes_file = [](const Token& first, const Token& second) {
        return first.is("INTO") && second.is_any({"OUTFILE", "DUMPFILE"});
    };
    if (verb.is_any({"ATTACH", "VACUUM", "COPY", "LOAD"}) ||
        std::ranges::adjacent_find(tokens, writes_file) != tokens.end())
        fail("this {} is not for a transform, which has no files", word);
    if (joins && !can.transactional_ddl &&
        !verb.is_any(
            {"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH", "SELECT", "CALL"})) {
        fail("in {}, {} would commit the load half-way; run it before the load, as an sql step",
             can.engine, word);
    }
}

std::string literal(const StatementTarget& database, const Scalar& value) {
    return value.kind ? database.value_literal(*value.kind, value.text) : "NULL";
}

Strings items_of(const StatementTarget& database, const ScriptSql::Hole& hole) {
    return collect(hole.rows, [&](const std::vector<Scalar>& row) {
        const std::string values =
            join(row, ", ", [&](const Scalar& value) { return literal(database, value); });
        return hole.is_list ? "(" + values + ")" : values;
    });
}

/// The hole that is the whole VALUES list of an INSERT. Only there do parts add up to the whole.
std::optional<std::size_t> divisible_hole(const ScriptSql& sql, Tokens tokens) {
    if (!tokens[0].is_any({"INSERT", "REPLACE"})) return std::nullopt;
    const std::size_t at = find_keyword(tokens, "VALUES") + 1;
    if (at >= tokens.size() || !tokens[at].is(marker) || has_keyword(tokens.first(at), "SELECT") ||
        (at + 1 < tokens.size() && tokens[at + 1].is_any({",", "UNION", "EXCEPT", "INTERSECT",
                                                          "ORDER", "LIMIT", "OFFSET", "FETCH"})))
        return std::nullopt;
    const std::size_t hole = std::ranges::count(tokens.first(at), marker, &Token::text);
    return sql.holes[hole].is_list ? std::optional(hole) : std::nullopt;
}

Strings divided(const std::string& head, const Strings& rows, const std::string& tail,
                const Capabilities& can) {
    Strings statements;
    std::size_t count = 0;
    for (const std::string& row : rows) {
        if (statements.empty() || count == can.max_values_rows ||
            statements.back().size() + row.size() + tail.size() >= can.max_statement_bytes) {
            statements.push_back(head + row);
            count = 1;
        } else {
            statements.back().append(",").append(row);
            ++count;
        }
    }
    for (std::string& statement : statements) statement += tail;
    return statements;
}

}  // namespace

Rendered render(const ScriptSql& sql, const Capabilities& can, const StatementTarget& database,
                bool joins) {
    const std::string fingerprint = join(sql.texts, formatted(" {} ", marker));
    if (fingerprint.contains('\0')) fail("the SQL holds a NUL character");
    auto tokens = tokenize(fingerprint, can.syntax);
    std::size_t surplus = 0;
    for (; !tokens.empty() && tokens.back().is(";"); tokens.pop_back())
        surplus = fingerprint.data() + fingerprint.size() - tokens.back().text.data();
    if (tokens.empty()) fail("the SQL is empty");
    if (std::ranges::contains(tokens, ";", &Token::text))
        fail("the SQL holds more than one statement; execute each by itself");
    if (std::cmp_not_equal(std::ranges::count(tokens, marker, &Token::text), sql.holes.size()))
        fail("a ${{value}} stands within quotes or a comment; write it bare, and it is quoted");
    check_verb(tokens, can, joins);

    const auto divisible = divisible_hole(sql, tokens);
    std::string head = sql.texts[0];
    std::string tail;
    Strings rows;
    std::string* text = &head;
    for (std::size_t i = 0; i < sql.holes.size(); ++i) {
        Strings items = items_of(database, sql.holes[i]);
        *text += ' ';
        if (i == divisible) {
            rows = std::move(items);
            text = &tail;
        } else if (items.empty()) {
            fail("ctx.values has no rows, and SQL no empty list; leave the statement out then");
        } else {
            *text += join(items, ",");
        }
        *text += ' ' + sql.texts[i + 1];
    }
    text->resize(text->size() - surplus);
    Rendered rendered{divisible ? divided(head, rows, tail, can) : Strings{head},
                      tokens[0].is_any({"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"}) ||
                          (tokens[0].is("WITH") &&
                           (!has_keyword(tokens, "SELECT") || has_keyword(tokens, "INSERT")))};
    for (const std::string& statement : rendered.statements) {
        if (statement.size() <= can.max_statement_bytes) continue;
        fail("the statement has {} bytes, and {} takes {}; {}", format_count(statement.size()),
             can.engine, format_count(can.max_statement_bytes),
             divisible ? "one of its rows is too long"
                       : "only an INSERT ... VALUES can be split, so lower --read-batch-rows");
    }
    return rendered;
}

}  // namespace rowhaul::js
