#include "connectors/clickhouse/edits/journal.hpp"

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "base/random.hpp"

#include "pipeline/report_json.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr int journal_format = 1;
const std::string journal_prefix = std::string(helper_prefix) + "commit_";

Json edit_as_json(const Edit& edit) {
    return {{"database", edit.table.schema},
            {"table", edit.table.name},
            {"uuid", edit.uuid},
            {"prefix", edit.prefix},
            {"form", edit.form},
            {"next", edit.next_uuid},
            {"number", edit.mark.number},
            {"outline", edit.mark.outline},
            {"key", edit.key.columns},
            {"is_hashed", edit.key.is_hashed},
            {"scope", edit.scope},
            {"condition", edit.condition}};
}

Edit edit_in(const Json& json) {
    return {{json.at("database"), json.at("table")},
            json.at("uuid"),
            json.at("prefix"),
            json.at("form"),
            json.at("next"),
            {json.at("number"), json.at("outline")},
            {json.at("key"), json.at("is_hashed")},
            json.at("scope"),
            json.at("condition")};
}

}  // namespace

struct Journal::Entry {
    TableName name;
    /// That of the address that made it, which the state's names leave out.
    std::string database;
    std::vector<Edit> edits;
    std::vector<StateTables::Entry> state;
    LoadNote note;

    std::string text() const {
        const auto as_json = [](const StateTables::Entry& each) {
            const StateRow& row = each.row;
            return Json{row.id,    row.table.schema, row.table.name, row.source, row.column,
                        row.state, row.updated,      row.kind,       row.schema, each.is_removed};
        };
        return dump({{"format", journal_format},
                     {"database", database},
                     {"edits", collect(edits, edit_as_json)},
                     {"state", collect(state, as_json)},
                     {"command", note.command},
                     {"is_repeatable", note.is_repeatable},
                     {"report", collect(note.tables, [](const TableReport& table) {
                          return table_as_json(table, false);
                      })}});
    }

    static Entry from(const Row& stored) {
        const Json json = Json::parse(stored.text(2));
        if (json.at("format") > journal_format)
            fail("a newer rowhaul has left a commit unfinished; run that one again");
        const auto state_in = [&](const Json& row) {
            std::string schema = row.at(8);
            if (schema.empty()) schema = json.at("database");
            return StateTables::Entry{{row.at(0),
                                       {row.at(1), row.at(2)},
                                       row.at(3),
                                       row.at(4),
                                       row.at(5),
                                       row.at(6),
                                       row.at(7),
                                       schema},
                                      row.at(9)};
        };
        return {{stored.text(0), stored.text(1)},
                json.at("database"),
                collect(json.at("edits"), edit_in),
                collect(json.at("state"), state_in),
                {json.at("command"), json.at("is_repeatable"),
                 collect(json.at("report"), table_from_json)}};
    }
};

bool Journal::try_lock(const TableName& table) {
    const LockId lock = lock_id(link_, table);
    // The locks of a sync, or of a command, stand for no table.
    return table.name.starts_with(helper_prefix) ? locks_.take(lock) : try_lock(lock);
}

bool Journal::try_lock(const LockId& lock) {
    if (!locks_.take(lock)) return false;
    if (settled_.contains(lock)) return true;
    if (!in_context("finishing an interrupted commit",
                    [&] { return finish_earlier(draft_prefix(lock)); }))
        return false;
    drop_helpers(link_, lock.database, draft_prefix(lock));
    return settled_.insert(lock), true;
}

bool Journal::finish_earlier(const std::string& prefix) {
    // The server goes on with the statements of a client that is gone.
    await_statements(link_, prefix);
    for (const Row& row : link_.query(
             formatted("SELECT database, name, comment FROM system.tables WHERE database IN {} AND "
                       "startsWith(name, '{}') AND position(comment, '{}') > 0",
                       own_databases, journal_prefix, prefix))) {
        Entry entry = Entry::from(row);
        for (const Edit& edit : entry.edits) {
            if (!locks_.take(lock_id(link_, edit.table))) return false;
            await_statements(link_, edit.prefix);
        }
        Publication publication(link_, true);
        bool is_whole = true;
        for (const Edit& edit : entry.edits) {
            if (publish(publication, entry, edit)) continue;
            is_whole = false;
            // Its cursor would pass over rows that the table never got.
            std::erase_if(entry.state, [&](const StateTables::Entry& each) {
                const TableName& of = each.row.table;
                return TableName{of.schema.empty() ? entry.database : of.schema, of.name} ==
                       edit.table;
            });
        }
        state_.store(entry.state);
        close(entry);
        if (is_whole) finished_.push_back(entry.note);
    }
    return true;
}

bool Journal::publish(Publication& publication, const Entry& entry, const Edit& edit) {
    try {
        return publication.publish(edit);
    } catch (const Error& error) {
        const bool lasts = error.kind() != ErrorKind::transient &&
                           error.kind() != ErrorKind::cancelled && publication.has_begun();
        fail(error.kind(), "table {}: {}{}", edit.table.name, error.what(),
             lasts ? formatted("; the commit waits until that is mended, or until you give it up "
                               "by dropping table {}, which leaves the tables as they are now",
                               qualified_name(entry.name))
                   : "");
    }
}

void Journal::close(const Entry& entry) {
    link_.execute("DROP TABLE IF EXISTS " + qualified_name(entry.name));
    tidy_up(link_, [&](Link& link) {
        for (const Edit& edit : entry.edits) drop_helpers(link, edit.table.schema, edit.prefix);
    });
}

std::vector<Edit> Journal::prepare(std::span<Draft* const> drafts) {
    std::vector<Edit> edits;
    for (Draft* draft : drafts) {
        if (auto edit =
                in_context("table " + draft->edit().table.name, [&] { return draft->finish(); }))
            edits.push_back(std::move(*edit));
    }
    return edits;
}

void Journal::commit(std::span<Draft* const> drafts, const std::vector<Edit>& edits,
                     const StateChanges& state, const LoadNote& note,
                     const std::function<void(Stage)>& entered) {
    Entry entry{.database = link_.address().database, .edits = edits, .note = note};
    entry.state = state_.entries_for(state);
    locks_.check();
    fail_point("before-commit");
    if (entry.edits.empty()) return state_.store(entry.state);
    // A user who may not make it must learn that while nothing has changed.
    if (!entry.state.empty()) state_.create(entry.state[0].row.schema);
    entry.name = {entry.edits[0].table.schema, journal_prefix + random_name()};
    for (Draft* draft : drafts) {
        if (std::ranges::contains(entry.edits, draft->edit().prefix, &Edit::prefix))
            draft->hand_over();
    }
    entered(Stage::decided);
    Publication publication(link_, false);
    try {
        link_.execute(formatted("CREATE TABLE {} (none UInt8) ENGINE = Null COMMENT {}",
                                qualified_name(entry.name), quote_text(entry.text())));
        fail_point("decided");
        for (const Edit& edit : entry.edits) {
            locks_.check();
            if (!publish(publication, entry, edit))
                fail(ErrorKind::busy, "table {}: another has made, altered or dropped it meanwhile",
                     edit.table.name);
        }
    } catch (const Error& error) {
        if (publication.has_begun() || error.kind() == ErrorKind::transient ||
            error.kind() == ErrorKind::cancelled)
            throw;
        close(entry);
        entered(Stage::undecided);
        throw;
    }
    state_.store(entry.state);
    fail_point("committed");
    entered(Stage::published);
    close(entry);
}

}  // namespace rowhaul::clickhouse
