#include "connectors/clickhouse/edits/publication.hpp"

#include "base/background.hpp"
#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "base/random.hpp"

namespace rowhaul::clickhouse {

void Publication::change(bool is_whole, const std::function<void()>& statements) {
    const bool had_begun = std::exchange(has_begun_, true);
    try {
        statements();
    } catch (const ServerError& error) {
        if ((is_whole && !error.is_outside_fault()) || error.kind() == ErrorKind::permission)
            has_begun_ = had_begun;
        throw;
    }
}

std::optional<TableName> Publication::find_next(const Edit& edit) {
    if (edit.next_uuid.empty()) return std::nullopt;
    if (!is_redo_) return edit.helper("next");
    for (const std::string& name :
         tables_starting(link_, edit.table.schema, edit.helper("next").name)) {
        // An EXCHANGE of the earlier run that is still on its way would undo this one's.
        TableName fenced = edit.helper("next" + random_name().substr(8));
        link_.execute(formatted("RENAME TABLE {} TO {}", qualified_name({edit.table.schema, name}),
                                qualified_name(fenced)));
        return fenced;
    }
    return std::nullopt;
}

bool Publication::publish(const Edit& edit) {
    const std::string table = qualified_name(edit.table);
    const auto next = find_next(edit);
    const std::string uuid = uuid_of(link_, edit.table);
    const bool is_change = edit.form == Edit::Form::change;
    if (!uuid.empty() && uuid == edit.next_uuid) {
        if (is_change && next) carry_late_rows(edit, *next);
        return true;
    }
    if (uuid != edit.uuid || (!next && !is_change)) return false;
    if (next && (!is_change || edit.mark.holds_in(write_mark(link_, edit.table)))) {
        fail_point("before-rename");
        change(true, [&] {
            link_.execute(
                uuid.empty()
                    ? formatted("RENAME TABLE {} TO {}", qualified_name(*next), table)
                    : formatted("EXCHANGE TABLES {} AND {}", qualified_name(*next), table));
        });
        fail_point("renamed");
        if (is_change) carry_late_rows(edit, *next);
        return true;
    }
    // The clone lacks what another writer has done.
    if (next) link_.execute("DROP TABLE " + qualified_name(*next));
    return change_in_place(edit);
}

/// Another writer's INSERT that began just before the exchange has gone to the old table.
void Publication::carry_late_rows(const Edit& edit, const TableName& old) {
    for (Strings late = running_inserts(link_, edit.table); !late.empty();) {
        sleep_unless_stopped(link_.token(), std::chrono::milliseconds(20));
        const Strings running = running_inserts(link_, edit.table);
        std::erase_if(late,
                      [&](const std::string& id) { return !std::ranges::contains(running, id); });
    }
    const std::string is_late =
        formatted("toInt64(splitByChar('_', _part)[3]) > {}", edit.mark.number);
    if (link_.count(formatted("system.parts WHERE {} AND active AND max_block_number > {}",
                              is_table(old, "table"), edit.mark.number)) == 0)
        return;
    const RowKey whole{collect(stored_table(link_, old).kept_columns(), &Column::name), true};
    const std::string is_like_late =
        whole.is_in(formatted("{} WHERE {}", qualified_name(old), is_late));
    link_.execute(formatted(
        "INSERT INTO {} ({}) {}", qualified_name(edit.table), name_list(whole.columns),
        rows_beyond(
            whole.columns, whole,
            formatted("{} WHERE {} AND {}", qualified_name(old), is_like_late, is_not(edit.goes())),
            formatted("{} WHERE {}", qualified_name(edit.table), is_like_late))));
}

bool Publication::change_in_place(const Edit& edit) {
    const StoredTable stored = stored_table(link_, edit.table);
    const auto fresh = find_table(link_, edit.helper("fresh"));
    // The server would cast a value to a narrower column, and wrap it.
    const auto is_as_before = [&](const Column& column) {
        const Column* now = stored.table.find(column.name);
        return now != nullptr && spelling_of(*now) == spelling_of(column);
    };
    if (fresh && !std::ranges::all_of(fresh->kept_columns(), is_as_before)) return false;
    if (exists(edit, "gone")) {
        change(false, [&] { delete_gone(link_, edit, stored, edit.table); });
        link_.execute("DROP TABLE " + edit.helper_sql("gone"));
    }
    if (!fresh) return true;
    const bool takes_parts = stored.is_local_merge_tree() && stored.views.empty() &&
                             !exists(edit, "seen") && stored.is_built_as(*fresh);
    takes_parts ? move_parts(edit) : insert_fresh(edit, stored, *fresh);
    fail_point("rows-added");
    link_.execute("DROP TABLE " + edit.helper_sql("fresh"));
    return true;
}

/// A part is in one table or in the other, so none can be moved twice.
void Publication::move_parts(const Edit& edit) {
    const Strings ids = partitions_of(link_, edit.helper("fresh"));
    change(ids.size() == 1, [&] {
        alter_partitions(link_, edit.helper_sql("fresh"), ids, "MOVE",
                         "TO TABLE " + qualified_name(edit.table));
    });
}

/// `seen` has the table's rows that were equal to a fresh one before any was inserted. By them a
/// second try knows which are still missing.
void Publication::insert_fresh(const Edit& edit, const StoredTable& stored,
                               const StoredTable& incoming) {
    const std::string table = qualified_name(edit.table);
    const std::string fresh = edit.helper_sql("fresh");
    const std::string seen = edit.helper_sql("seen");
    const RowKey whole{collect(incoming.kept_columns(), &Column::name), true};
    const std::string columns = name_list(whole.columns);
    const std::string& engine = stored.engine();
    const bool keeps_rows = stores_rows_whole(engine) || is_simple_engine(engine);
    RowKey indexed{stored.order};
    std::erase_if(indexed.columns,
                  [&](const std::string& name) { return stored.table.find(name)->nullable; });
    const std::string equal_rows =
        formatted("{} WHERE {} AND {}", table, indexed.columns.empty() ? "1" : indexed.is_in(fresh),
                  whole.is_in(fresh));
    std::string rows = formatted("SELECT {} FROM {}", columns, fresh);
    if (!exists(edit, "seen")) {
        link_.execute(formatted(
            "CREATE OR REPLACE TABLE {} ENGINE = MergeTree ORDER BY tuple() AS SELECT {} FROM {}",
            seen, columns, keeps_rows ? equal_rows : fresh + " LIMIT 0"));
    } else if (keeps_rows) {
        rows = rows_beyond(whole.columns, whole,
                           formatted("({} UNION ALL SELECT {} FROM {})", rows, columns, seen),
                           equal_rows);
    } else {
        fail(
            "an insert into it was interrupted, and its engine, {}, does not show how much of that "
            "arrived; the rows are in table {}: "
            "insert those that are missing, drop that table, and run again",
            engine, fresh);
    }
    change(false,
           [&] { link_.execute(formatted("INSERT INTO {} ({}) {}", table, columns, rows)); });
}

}  // namespace rowhaul::clickhouse
