#include "connectors/mysql/binlog/statement.hpp"

#include "connectors/mysql/dialect/types.hpp"

namespace rowhaul::mysql {
namespace {

using Form = StatementEffect::Form;

/// The server runs what stands in a comment that begins with ! or M!.
std::string with_comments_opened(std::string sql) {
    for (const std::string_view opening : {"/*!", "/*M!"}) {
        for (auto at = sql.find(opening); at != std::string::npos; at = sql.find(opening, at)) {
            const auto closing = sql.find("*/", at + opening.size());
            if (closing == std::string::npos) break;
            sql.replace(closing, 2, "  ");
            const auto text = sql.find_first_not_of("0123456789", at + opening.size());
            sql.replace(at, text - at, text - at, ' ');
        }
    }
    return sql;
}

class Parser {
public:
    Parser(Tokens tokens, std::string database) : rest_(tokens), database_(std::move(database)) {}

    StatementEffect statement() {
        // MariaDB's SET STATEMENT ... FOR.
        if (take({"SET"})) {
            if (!take({"STATEMENT"}) || rest_.empty()) return {};
            rest_ = rest_.subspan(std::min(find_keyword(rest_, "FOR") + 1, rest_.size()));
        }
        if (take({"TRUNCATE"})) {
            take({"TABLE"});
            return {Form::truncates, {name()}};
        }
        if (take({"ALTER"})) return alter();
        if (take({"DROP"})) return drop();
        if (take({"RENAME"}))
            return take({"TABLE", "TABLES"}) ? names(Form::replaces) : StatementEffect();
        if (take({"CREATE"})) return create();
        // MariaDB's ANALYZE can also run a statement.
        if (take({"ANALYZE"}) && take({"TABLE", "TABLES", "LOCAL", "NO_WRITE_TO_BINLOG"}))
            return {};
        if (take({"INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "SELECT", "DO", "WITH", "CALL",
                  "FORMAT"}))
            return names(Form::writes);
        if (take({"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "XA", "GRANT", "REVOKE",
                  "FLUSH", "OPTIMIZE"}) ||
            rest_.empty())
            return {};
        return names(Form::alters);
    }

private:
    bool take(std::initializer_list<std::string_view> choices) {
        if (rest_.empty() || !rest_[0].is_any(choices)) return false;
        rest_ = rest_.subspan(1);
        return true;
    }

    std::string word() {
        if (take({"IF"})) take({"EXISTS"});
        if (rest_.empty()) return {};
        return std::exchange(rest_, rest_.subspan(1))[0].content(sql_syntax);
    }

    TableName name() {
        std::string first = word();
        if (take({"."})) return {std::move(first), word()};
        return {database_, std::move(first)};
    }

    StatementEffect names(Form form) {
        StatementEffect effect{form};
        while (!rest_.empty()) {
            if (take({",", "TO", "RESTRICT", "CASCADE"})) continue;
            if (TableName table = name(); !table.name.empty())
                effect.tables.push_back(std::move(table));
        }
        return effect;
    }

    StatementEffect create() {
        const bool replaces = take({"OR"}) && take({"REPLACE"});
        const bool temporary = take({"TEMPORARY"});
        if (take({"TABLE"})) {
            // A log of rows has it without its query.
            if (std::ranges::any_of(rest_, [](const Token& token) { return token.is("SELECT"); }))
                return names(Form::writes);
            return replaces && !temporary ? StatementEffect{Form::replaces, {name()}}
                                          : StatementEffect();
        }
        if (!replaces) return {};
        if (take({"DATABASE", "SCHEMA"})) return {Form::replaces, {{word(), ""}}};
        take({"UNIQUE", "FULLTEXT", "SPATIAL"});
        return take({"INDEX"}) ? index_on_table() : StatementEffect();
    }

    StatementEffect drop() {
        if (take({"DATABASE", "SCHEMA"})) return {Form::replaces, {{word(), ""}}};
        if (take({"INDEX"})) return index_on_table();
        return take({"TABLE", "TABLES"}) ? names(Form::replaces) : StatementEffect();
    }

    Form dropped_index() {
        return equal_ignoring_case(word(), "PRIMARY") ? Form::alters : Form::drops_index;
    }

    StatementEffect index_on_table() {
        const Form form = dropped_index();
        while (!rest_.empty() && !take({"ON"})) word();
        return {form, {name()}};
    }

    StatementEffect alter() {
        take({"ONLINE"});
        // It deletes the rows that break a new unique index.
        const bool ignores = take({"IGNORE"});
        take({"ONLINE"});
        if (!take({"TABLE"})) return {};
        StatementEffect effect{ignores ? Form::alters : Form::none, {name()}};
        while (!rest_.empty()) {
            if (!take({"RENAME"})) {
                effect.form = std::max(effect.form, clause());
            } else if (take({"COLUMN"})) {
                effect.form = Form::alters;
            } else if (!take({"INDEX", "KEY"})) {
                take({"TO", "AS"});
                return {Form::replaces, {effect.tables[0], name()}};
            }
            while (!rest_.empty() && (rest_[0].depth > 0 || !take({","}))) {
                if (take({"ENGINE"})) {
                    effect.form = std::max(effect.form, engine());
                } else {
                    // The other table of an exchange of partitions.
                    take({"TABLE"}) ? effect.tables.push_back(name()) : void(word());
                }
            }
        }
        return effect;
    }

    /// Another engine may keep no rows, or take back no transaction.
    Form engine() {
        take({"="});
        return equal_ignoring_case(word(), "InnoDB") ? Form::none : Form::alters;
    }

    Form clause() {
        const auto harmless_if = [](bool known) { return known ? Form::none : Form::alters; };
        if (take({"ADD"})) {
            if (take({"CONSTRAINT"}) && !rest_.empty() &&
                !rest_[0].is_any({"FOREIGN", "PRIMARY", "UNIQUE", "CHECK"}))
                word();
            return harmless_if(
                take({"INDEX", "KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "CHECK", "PARTITION"}));
        }
        if (take({"DROP"}))
            return take({"INDEX", "KEY"}) ? dropped_index() : harmless_if(take({"CHECK"}));
        if (take({"ENGINE"})) return engine();
        if (take({"REORGANIZE"})) {
            // New ranges must cover the old. The rows of a value that a list leaves out are lost.
            const auto is_bound = [](const Token& a, const Token& b) {
                return a.is("LESS") && b.is("THAN");
            };
            const Tokens all = std::exchange(rest_, {});
            return harmless_if(std::ranges::adjacent_find(all, is_bound) != all.end());
        }
        return harmless_if(
            take({"ALTER", "COMMENT", "AUTO_INCREMENT", "ALGORITHM", "LOCK", "FORCE", "ENABLE",
                  "DISABLE", "ROW_FORMAT", "DEFAULT", "ANALYZE", "OPTIMIZE", "REBUILD",
                  "STATS_PERSISTENT", "STATS_AUTO_RECALC", "STATS_SAMPLE_PAGES"}));
    }

    Tokens rest_;
    std::string database_;
};

}  // namespace

StatementEffect effect_of(const QueryEvent& query) {
    const std::string sql = with_comments_opened(query.sql);
    // The other syntax has no # comments, so it is used only where it must be.
    const bool has_bare_backslash = !query.backslash_escapes && sql.contains('\\');
    const auto tokens = tokenize(sql, has_bare_backslash ? SqlSyntax() : sql_syntax);
    return Parser(tokens, query.database).statement();
}

}  // namespace rowhaul::mysql
