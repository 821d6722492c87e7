#include "connectors/clickhouse/load/merge.hpp"

#include "connectors/clickhouse/reader.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "data/alteration.hpp"
#include "pipeline/changes/editable_table.hpp"
#include "pipeline/compare/absent_rows.hpp"

namespace rowhaul::clickhouse {
namespace {

/// The condition is asked several times, and must choose the same rows each time.
std::string with_clock_stopped(Link& link, std::string sql) {
    const std::string given = sql;
    const auto tokens = tokenize(given, sql_syntax);
    for (std::size_t at = tokens.size(); at-- > 0;) {
        const Token& word = tokens[at];
        const bool is_call = at + 1 < tokens.size() && tokens[at + 1].is("(");
        if (is_call && word.type == Token::Type::word &&
            (lower(word.text).starts_with("rand") || word.is("nowInBlock")))
            fail(ErrorKind::usage,
                 "--replace-where cannot have {}, which would choose other rows each time",
                 word.text);
        if (!word.is_any({"current_timestamp", "current_date"}) &&
            !(is_call && word.is_any({"now", "now64", "today", "yesterday", "curdate",
                                      "UTCTimestamp", "UTC_timestamp"})))
            continue;
        const std::string call = text_of(
            Tokens(tokens).subspan(at, 1 + (is_call ? parenthesised(tokens, at + 1).size() : 0)));
        const Row row =
            link
                .query(formatted(
                    "SELECT toTypeName({0}), toString({0}), toString(toDateTime64({0}, 9), 'UTC')",
                    call))
                .at(0);
        const std::string value = row.text(0).starts_with("DateTime")
                                      ? formatted("toDateTime64('{}', 9, 'UTC')", row.text(2))
                                      : quote_text(row.text(1));
        sql.replace(word.text.data() - given.data(), call.size(),
                    formatted("CAST({} AS {})", value, row.text(0)));
    }
    return sql;
}

/// Each step lists the positions of the incoming rows that it leaves out. The others are added.
class Merger {
public:
    Merger(Run& run, Connection& target, WorkTable& work, Draft& draft)
        : run_(run),
          target_(target),
          link_(target.link),
          work_(work),
          draft_(draft),
          table_(work.table()),
          plan_(table_.plan),
          key_(draft.edit().key),
          name_(qualified_name(plan_.target.name)),
          written_(collect(plan_.written, &Column::name)),
          all_(collect(draft.stored().kept_columns(written_), &Column::name)) {
        key_ = {plan_.identity(), plan_.key.empty()};
        if (is_history_) draft.edit().scope = is_current();
        if (plan_.mode == Mode::replace)
            replaced_ = plan_.replaces_all()
                            ? "1"
                            : "(" +
                                  with_clock_stopped(
                                      link_, with_values(target.dialect(), plan_.job.replace_where,
                                                         plan_.job.params)) +
                                  "\n)";
    }

    void run() {
        reject_misfits();
        if (plan_.minds_key() && !plan_.keys_are_distinct) settle_repeats();
        if (plan_.exists && plan_.has_rows != false) {
            run_.observer.entered(table_.number, Stage::matching);
            if (plan_.minds_key() && !plan_.replaces_all()) settle_with_old();
            if (plan_.key.empty() && table_.cursor) skip_copies();
            if (plan_.mode == Mode::replace) replace_old();
            if (draft_.has(absent_role)) remove_absent();
        }
        if (const Column* column = plan_.exists ? plan_.lacking_column() : nullptr)
            reject(incoming() + " AND " + is_not(key_.is_in(old_with_key_in(work_.name()))),
                   {ErrorKind::bad_row,
                    formatted("column {} needs a value, and the source has none for it",
                              column->name)});
        add_incoming();
    }

private:
    std::string is_current() const { return has_not_ended(plan_.target.end_column); }
    /// These two are what follows FROM, with a WHERE clause to which more can be added.
    std::string incoming() const {
        return work_.name() + " WHERE " +
               (left_out_ == 0 ? "1"
                               : formatted("{0} NOT IN (SELECT {0} FROM {1})", position_name,
                                           draft_.edit().helper_sql("left")));
    }
    std::string old_with_key_in(const std::string& rows, bool is_final = false) const {
        return formatted("{} WHERE {} AND {}",
                         is_final ? target_.dialect().own_rows(plan_.target) : name_,
                         key_.is_in(rows), draft_.edit().scope);
    }
    std::string of_last_step() const {
        return formatted("{0} WHERE {1} IN (SELECT {1} FROM {2} WHERE step = {3})", work_.name(),
                         position_name, draft_.edit().helper_sql("left"), steps_);
    }
    void insert(const std::string& table, const Strings& columns, const std::string& rows) {
        link_.execute(formatted("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table,
                                name_list(columns), rows));
    }

    /// `rows` has the positions. Returns how many there are.
    std::uint64_t leave_out(const std::string& rows) {
        const std::string left =
            draft_.helper("left", std::array{work_.columns().back(), column_of("step", "UInt32")});
        link_.execute(
            formatted("INSERT INTO {} SELECT {}, {} FROM {}", left, position_name, ++steps_, rows));
        const std::uint64_t count = link_.count(left) - left_out_;
        left_out_ += count;
        return count;
    }

    void reject(const std::string& rows, const Error& reason) {
        if (leave_out(rows) == 0) return;
        std::vector<Column> columns = plan_.written;
        for (std::size_t i = 0; i < columns.size(); ++i)
            columns[i].nullable = work_.columns()[i].nullable;
        columns.push_back(work_.columns().back());
        // One past the limit ends the run.
        const std::uint64_t most =
            std::min<std::uint64_t>(plan_.job.max_rejects, INT64_MAX - 1) + 1;
        const auto reader =
            read_columns(link_, columns,
                         formatted("{} ORDER BY {} LIMIT {}", of_last_step(), position_name, most));
        while (const auto batch = reader->next()) {
            for (std::size_t row = 0; row < batch->rows; ++row)
                run_.reject(table_,
                            make_reject(plan_, plan_.written, *batch, row,
                                        batch->columns.back()->at<std::uint64_t>(row), reason));
        }
    }

    void reject_misfits() {
        for (const Check& check : plan_.target.checks) {
            // The server tells of any other when the rows are added.
            if (plan_.unwritten_in(check.expression) == nullptr)
                reject(incoming() + " AND " + is_not(check.expression),
                       {ErrorKind::bad_row, "it breaks constraint " + check.name});
        }
        const std::string& sql = plan_.job.replace_where;
        if (sql.empty()) return;
        in_context(plan_.condition_context("--replace-where", sql),
                   [&] { link_.count(formatted("{} WHERE 0 AND {}", work_.name(), replaced_)); });
        reject(incoming() + " AND " + is_not(replaced_),
               {ErrorKind::bad_row, "it does not meet --replace-where " + sql});
    }

    void settle_repeats() {
        const std::string losers = formatted(
            "(SELECT arrayJoin({0}(arraySort(_rowhaul_places))) AS {1} FROM (SELECT "
            "groupArray({1}) AS "
            "_rowhaul_places FROM {2} GROUP BY {3} HAVING count() > 1))",
            plan_.rule == DuplicateRule::overwrite ? "arrayPopBack" : "arrayPopFront",
            position_name, incoming(), key_.list());
        if (plan_.rule == DuplicateRule::error)
            return reject(losers,
                          {ErrorKind::duplicate, "an earlier row of the source has the same key"});
        table_.rows.skipped += leave_out(losers);
    }

    /// The incoming rows whose key has one old row, which is the same in these columns.
    std::string known_by(Strings columns, const std::string& scope = "1") const {
        extend(columns, key_.columns);
        return formatted(
            "{0} AND {1} IN (SELECT any({1}) FROM {2} AND {3} GROUP BY {4} HAVING count() = 1)",
            incoming(), row_hash(columns), old_with_key_in(work_.name()), scope, key_.list());
    }
    Strings compared() const { return collect(plan_.compared(plan_.written), &Column::name); }

    void settle_with_old() {
        const std::string stays = is_not(replaced_);
        if (plan_.rule == DuplicateRule::overwrite) {
            table_.rows.unchanged += leave_out(known_by(compared(), stays));
            const std::string outdated = old_with_key_in(incoming());
            if (link_.count(outdated) == 0) return;
            overwrites_ = true;
            if (is_history_) end_rows(outdated);
            return insert(draft_.gone(), key_.columns, outdated);
        }
        // A cursor reads some rows again. Another row under an old number is a duplicate.
        if (plan_.rule == DuplicateRule::error && table_.cursor)
            table_.rows.skipped += leave_out(known_by(table_.cursor->reused_numbers().empty()
                                                          ? Strings{written_[*plan_.cursor]}
                                                          : compared()));
        const std::string taken =
            formatted("{} AND {}", incoming(),
                      key_.is_in(old_with_key_in(work_.name(), true) + " AND " + stays));
        if (plan_.rule == DuplicateRule::skip) {
            table_.rows.skipped += leave_out(taken);
        } else {
            reject(taken,
                   {ErrorKind::duplicate,
                    plan_.job.replace_where.empty()
                        ? "the table already has a row with this key"
                        : "the table has a row with this key that --replace-where does not cover"});
        }
        // A version that only marks its key as deleted would hide the new row.
        const std::string hidden = old_with_key_in(incoming());
        if (merges_rows(plan_.target.storage) && link_.count(hidden) > 0)
            insert(draft_.gone(), key_.columns, hidden);
    }

    /// Of each set of equal incoming rows, as many as the table has already.
    void skip_copies() {
        RowKey known = key_;
        std::erase_if(known.columns, [&](const std::string& name) {
            return !std::ranges::contains(table_.cursor->columns(), name);
        });
        const RowKey cursor{{written_[*plan_.cursor]}};
        const std::string old = formatted("{} WHERE {} OR {} IS NULL", name_,
                                          cursor.is_in(work_.name()), cursor.list());
        table_.rows.skipped +=
            leave_out(formatted("{} AND {} NOT IN ({})", incoming(), position_name,
                                rows_beyond({position_name}, known, incoming(), old)));
    }

    void replace_old() {
        const std::string old = formatted("{} WHERE {}", name_, replaced_);
        // Another table may change meanwhile, and a replica may lack it.
        const bool has_subquery = std::ranges::any_of(
            tokenize(replaced_, sql_syntax), [](const Token& token) { return token.is("SELECT"); });
        has_subquery ? insert(draft_.gone(), key_.columns, old)
                     : void(draft_.edit().condition = replaced_);
        if (!plan_.minds_key()) return void(table_.rows.deleted += link_.count(old));
        overwrites_ = true;
        const bool spares = table_.rows.rejected > 0 && spares_rejected(plan_);
        const bool spares_all =
            spares && (table_.has_unread_key || table_.rejected_keys.size() < table_.rows.rejected);
        const std::string unmatched = old + " AND " + is_not(key_.is_in(work_.name()));
        table_.rows.deleted += spares_all ? 0 : link_.count(unmatched);
        // A row that is as it was keeps its stamps. A sync tells how many have differed.
        if (!plan_.stamps.empty() || run_.input().options.expects_more_rows) {
            table_.rows.unchanged += leave_out(known_by(compared(), replaced_));
            insert(draft_.fresh(), all_, old + " AND " + key_.is_in(of_last_step()));
        }
        if (!spares) return;
        // The old version of a rejected row stays.
        std::string spared = formatted("{} AND {}", old, is_not(key_.is_in(incoming())));
        if (draft_.has("fresh")) spared += " AND " + is_not(key_.is_in(draft_.fresh()));
        if (spares_all) {
            note_unread_keys(run_, table_);
        } else {
            const auto columns = columns_named(plan_.target.columns, plan_.key);
            insert_rows(link_, draft_.helper("spared", columns), columns, table_.rejected_keys);
            const std::string is_spared = " AND " + key_.is_in(draft_.edit().helper_sql("spared"));
            table_.rows.deleted -= link_.count(unmatched + is_spared);
            spared += is_spared;
        }
        insert(draft_.fresh(), all_, spared);
    }

    void end_rows(const std::string& rows) {
        link_.execute(formatted("INSERT INTO {} ({}) {}", draft_.fresh(), name_list(all_),
                                ended_rows(link_, plan_, all_, rows, run_.job.run.started_at)));
    }

    void remove_absent() {
        const std::string absent = draft_.edit().helper_sql(absent_role);
        std::string rows = old_with_key_in(absent) + " AND " + is_current();
        if (!plan_.key.empty()) rows += " AND " + is_not(key_.is_in(work_.name()));
        const std::uint64_t count = link_.count(rows);
        if (count == 0) return;
        // Without a key, each of them stands for one of the equal rows.
        table_.rows.deleted += plan_.key.empty() ? std::min(count, link_.count(absent)) : count;
        if (plan_.key.empty())
            insert(draft_.fresh(), all_, "(" + rows_beyond(all_, key_, rows, absent) + ")");
        if (!plan_.target.end_column.empty()) end_rows(rows);
        insert(draft_.gone(), key_.columns, rows);
    }

    void add_incoming() {
        if (left_out_ > 0 && left_out_ == link_.count(work_.name())) return;
        Strings others = all_;
        std::erase_if(others, [&](const std::string& name) { return plan_.writes(name); });
        if (!overwrites_ || is_history_ || others.empty()) {
            if (left_out_ > 0 || !work_.hand_over()) insert(draft_.fresh(), written_, incoming());
            return;
        }
        // A row that takes another's place keeps the columns that the load does not write.
        const std::string old = old_with_key_in(work_.name(), true);
        insert(draft_.fresh(), written_, incoming() + " AND " + is_not(key_.is_in(old)));
        insert(
            draft_.fresh(), all_,
            formatted(
                "(SELECT {0} FROM {1}) AS _rowhaul_new JOIN (SELECT {2}, {3} FROM {4} LIMIT 1 BY "
                "{2}) AS _rowhaul_old USING ({2})",
                name_list(written_), incoming(), key_.list(), name_list(others), old));
    }

    Run& run_;
    Connection& target_;
    Link& link_;
    WorkTable& work_;
    Draft& draft_;
    TableRun& table_;
    const TablePlan& plan_;
    RowKey& key_;
    const std::string name_;
    const Strings written_;
    /// Those that a row keeps when it is written again.
    const Strings all_;
    const bool is_history_ = plan_.mode == Mode::history;
    /// A condition for the old rows that a replace covers.
    std::string replaced_ = "0";
    bool overwrites_ = false;
    int steps_ = 0;
    std::uint64_t left_out_ = 0;
};

}  // namespace

void merge(Run& run, Connection& target, WorkTable& work, Draft& draft) {
    Merger(run, target, work, draft).run();
}

}  // namespace rowhaul::clickhouse
