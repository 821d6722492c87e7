#include "connectors/clickhouse/state.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/catalog.hpp"
#include "plan/helper_names.hpp"
#include "plan/plan.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr auto state_columns =
    "id, table_schema, table_name, source, cursor_column, state, updated, kind";

std::string state_table(const std::string& schema) {
    return qualified_name({schema, state_table_name});
}

}  // namespace

std::vector<StateRow> StateTables::select(const std::string& schema, const std::string& condition) {
    try {
        return collect(
            link_.query(formatted(
                "SELECT {} FROM {} FINAL WHERE NOT is_removed AND {} ORDER BY table_name, id",
                state_columns, state_table(schema), condition)),
            [&](const Row& row) {
                return StateRow{row.text(0), {row.text(1), row.text(2)},
                                row.text(3), row.text(4),
                                row.text(5), row.text(6),
                                row.text(7), schema};
            });
    } catch (const ServerError& error) {
        if (!error.is_absence()) throw;
        return {};
    }
}

std::vector<StateRow> StateTables::rows(const std::string& kind,
                                        const std::optional<std::string>& schema) {
    std::vector<StateRow> all;
    for (const std::string& each : schema ? std::set{*schema} : databases_)
        extend(all, select(each, "kind = " + quote_text(kind)));
    return all;
}

std::optional<StateRow> StateTables::find(const std::string& kind, const std::string& schema,
                                          const std::string& id) {
    const auto found =
        select(schema, formatted("kind = {} AND id = {}", quote_text(kind), quote_text(id)));
    return found.empty() ? std::nullopt : std::optional(found[0]);
}

bool StateTables::keeps_rows(const TablePlan& table) {
    return table.has_rows != false && !table.replaces_all();
}

void StateTables::create(const std::string& schema) {
    if (!uuid_of(link_, {schema, state_table_name}).empty()) return;
    create_database(link_, schema);
    link_.execute(
        formatted("CREATE TABLE IF NOT EXISTS {} ({} String, is_removed UInt8) ENGINE = {} ORDER "
                  "BY id COMMENT 'format 1'",
                  state_table(schema), replace_all(state_columns, ",", " String,"),
                  engine_in(link_, schema, "ReplacingMergeTree")));
}

std::vector<StateTables::Entry> StateTables::entries_for(const StateChanges& changes) {
    std::map<std::pair<std::string, std::string>, Entry> entries;
    const auto put = [&](const StateRow& row, bool is_removed) {
        entries[{row.schema, row.id}] = {row, is_removed};
    };
    for (const std::string& schema :
         changes.emptied.empty() ? std::set<std::string>() : databases_) {
        for (StateRow& row : select(schema, formatted("kind IN ('{}', '{}', '{}')", cursor_kind,
                                                      file_kind, sync_table_kind))) {
            const bool is_syncs = row.kind == sync_table_kind;
            if (is_syncs) row.column = changes.emptied_by;
            if (std::ranges::contains(changes.emptied, row.table) &&
                !(is_syncs && row.column.empty()))
                put(row, !is_syncs);
        }
    }
    for (const StateRow& row : changes.stored) put(row, false);
    for (const StateRow& row : changes.updated) {
        const auto stored = entries.find({row.schema, row.id});
        auto found =
            stored != entries.end() ? stored->second.row : find(row.kind, row.schema, row.id);
        if (!found)
            fail("the {}'s row in {} was deleted; run with --drop, and start again", row.kind,
                 state_table_name);
        found->state = row.state;
        found->updated = utc_stamp();
        put(*found, false);
    }
    for (const StateRow& row : changes.removed)
        put({.id = row.id, .table = row.table, .kind = row.kind, .schema = row.schema}, true);
    return collect(entries, [](const auto& each) { return each.second; });
}

void StateTables::store(std::span<const Entry> entries) {
    std::map<std::string, Strings> values;
    for (const auto& [row, is_removed] : entries) {
        const Strings cells{row.id,     row.table.schema, row.table.name, row.source,
                            row.column, row.state,        row.updated,    row.kind};
        values[row.schema].push_back(
            formatted("({}, {:d})", join(cells, ", ", quote_text), is_removed));
    }
    for (const auto& [schema, rows] : values) {
        const std::string sql = formatted("INSERT INTO {} ({}, is_removed) VALUES {}",
                                          state_table(schema), state_columns, join(rows, ", "));
        try {
            link_.execute(sql);
        } catch (const ServerError& error) {
            if (!error.is_absence()) throw;
            create(schema);
            link_.execute(sql);
        }
    }
}

}  // namespace rowhaul::clickhouse
