#include "connectors/iceberg/state.hpp"

#include <ranges>

#include "base/fail_point.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul::iceberg {
namespace {

constexpr int state_format = 1;
constexpr std::string_view row_prefix = "rowhaul.state.";
/// With a sync's id, a property of its tables: the last snapshot that it has given this one.
constexpr std::string_view mark_prefix = "rowhaul.sync.";

bool is_tables_own(const std::string& kind) {
    return kind == cursor_kind || kind == file_kind;
}

std::string property_of(const std::string& kind, const std::string& id) {
    return formatted("{}{}.{}", row_prefix, kind, id);
}

/// The same as a property of the table that holds the sync's rows. It counts once it is there too.
std::string head_property(const Metadata& table, const std::string& sync) {
    return formatted("rowhaul.head.{}.{}", table.uuid, sync);
}

auto properties_from(const Metadata& table, std::string_view prefix) {
    return std::ranges::subrange(table.properties.lower_bound(std::string(prefix)),
                                 table.properties.end()) |
           std::views::take_while([=](const auto& each) { return each.first.starts_with(prefix); });
}

/// `sequence` is that of the snapshot which it belongs to.
std::string text_of(const StateRow& row, std::int64_t sequence) {
    return Json{{"format", state_format},  {"home", row.schema},     {"schema", row.table.schema},
                {"table", row.table.name}, {"source", row.source},   {"column", row.column},
                {"state", row.state},      {"updated", row.updated}, {"sequence", sequence}}
        .dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parsed_state(const std::string& text) {
    Json json = Json::parse(text, nullptr, false);
    if (!json.is_object() || json.value("format", 0) != state_format)
        fail("a property rowhaul.* is damaged, or was written by a newer rowhaul");
    return json;
}

StateRow row_in(const std::string& kind, const std::string& id, const Json& json) {
    return {id,
            {json.at("schema"), json.at("table")},
            json.at("source"),
            json.at("column"),
            json.at("state"),
            json.at("updated"),
            kind,
            json.at("home")};
}

/// After a rollback, a cursor is that of the snapshot that is current again, and later files do not
/// count as loaded.
std::optional<StateRow> own_row(const Metadata& table, const std::string& kind,
                                const std::string& id) {
    const std::string property = property_of(kind, id);
    if (!table.properties.contains(property)) return std::nullopt;
    Json json = parsed_state(table.properties.at(property));
    if (!table.descends_from(json.at("sequence"))) {
        const auto line = table.lineage();
        const auto holder = std::ranges::find_if(
            line, [&](const Snapshot* each) { return each->summary.contains(property); });
        if (holder == line.end()) return std::nullopt;
        json = parsed_state((*holder)->summary.at(property));
    }
    StateRow row = row_in(kind, id, json);
    row.table = table.name;
    return row;
}

std::vector<StateRow> rows_in(const Metadata& table, const std::string& kind) {
    std::vector<StateRow> rows;
    const std::string prefix = property_of(kind, "");
    for (const auto& [property, text] : properties_from(table, prefix)) {
        const std::string id = property.substr(prefix.size());
        const auto row =
            is_tables_own(kind) ? own_row(table, kind, id) : row_in(kind, id, parsed_state(text));
        if (row) rows.push_back(*row);
    }
    return rows;
}

const StateRow* sync_row_of(const StateChanges& changes) {
    for (const auto* rows : {&changes.stored, &changes.updated}) {
        const auto found = std::ranges::find(*rows, sync_kind, &StateRow::kind);
        if (found != rows->end()) return &*found;
    }
    return nullptr;
}

Properties summary_for(const Metadata& table, const StateChanges& changes) {
    Properties summary;
    for (const StateRow& row : changes.stored) {
        if (row.kind == cursor_kind && row.table == table.name)
            summary[property_of(row.kind, row.id)] = text_of(row, 0);
    }
    if (const StateRow* sync = sync_row_of(changes)) {
        summary[sync_summary] = sync->id;
        summary["rowhaul.position"] = Json::parse(sync->state).value("position", Json()).dump();
    }
    return summary;
}

void apply_own(Metadata& table, std::int64_t sequence, const StateChanges& changes) {
    if (std::ranges::contains(changes.emptied, table.name)) {
        for (const auto& each : CatalogState::own_state(table)) table.remove_property(each.first);
    }
    for (const StateRow& row : changes.stored) {
        if (is_tables_own(row.kind) && row.table == table.name)
            table.set_property(property_of(row.kind, row.id), text_of(row, sequence));
    }
    for (const StateRow& row : changes.removed)
        table.remove_property(property_of(row.kind, row.id));
}

void apply_shared(Metadata& home, const StateChanges& changes) {
    const auto is_here = [&](const StateRow& row) {
        return !is_tables_own(row.kind) && row.schema == home.name.schema;
    };
    for (const StateRow& row : changes.stored | std::views::filter(is_here))
        home.set_property(property_of(row.kind, row.id), text_of(row, 0));
    for (const StateRow& row : changes.updated | std::views::filter(is_here)) {
        const std::string property = property_of(row.kind, row.id);
        if (!home.properties.contains(property))
            fail("the {}'s row in {} was deleted; run with --drop, and start again", row.kind,
                 state_table_name);
        StateRow stored = row_in(row.kind, row.id, parsed_state(home.property(property)));
        stored.state = row.state;
        stored.updated = utc_stamp();
        home.set_property(property, text_of(stored, 0));
    }
    for (const StateRow& row : changes.removed | std::views::filter(is_here))
        home.remove_property(property_of(row.kind, row.id));
}

bool has_changes(const TableCommit& commit) {
    return commit.snapshot || !commit.table.updates.empty();
}

}  // namespace

Properties CatalogState::own_state(const Metadata& table) {
    return properties_from(table, row_prefix) | std::ranges::to<Properties>();
}

std::optional<Metadata> CatalogState::load_home(const std::string& schema) const {
    if (frozen_ && frozen_->contains(schema)) return frozen_->at(schema);
    return tables_.catalog().load({schema, state_table_name});
}

Metadata CatalogState::home_in(const std::string& schema) const {
    if (auto home = load_home(schema)) return *home;
    const Table table{.columns = {{"unused", type_in("int")}},
                      .comment = "Its properties hold the state of rowhaul's syncs."};
    auto made = tables_.catalog().create({schema, state_table_name}, creation_of(table, {}));
    if (!made) made = load_home(schema);
    if (!made) fail_overtaken({schema, state_table_name});
    return *made;
}

Strings CatalogState::schemas_with_homes() const {
    Strings schemas;
    for (const Relation& relation : listed_.relations) {
        if (relation.name.name == state_table_name) schemas.push_back(relation.name.schema);
    }
    return schemas;
}

void CatalogState::freeze(const Strings& schemas) {
    std::map<std::string, std::optional<Metadata>> homes;
    for (const std::string& schema : schemas) homes[schema] = load_home(schema);
    frozen_ = std::move(homes);
}

std::string CatalogState::doubt_about(const StateRow& row, const Metadata& home) const {
    const Metadata* table = tables_.has_lock(row.table) ? tables_.find(row.table) : nullptr;
    if (table == nullptr) return {};
    const std::string sync = row.id.substr(0, row.id.find(' '));
    const auto head = to_integer(home.property(head_property(*table, sync)));
    const std::string mark = table->property(std::string(mark_prefix) + sync);
    if (!head) return "the target's was made anew";
    if (const Field* field = table->renewed_field(sync))
        return formatted("another writer has replaced the target's column {}", field->column.name);
    if (mark.empty() || *head > table->last_sequence) return {};
    if (parsed_state(mark).at("sequence") > *head)
        return "the target's had been given changes that were not confirmed";
    return table->descends_from(*head) ? "" : "the target's was rolled back";
}

std::vector<StateRow> CatalogState::rows(const std::string& kind,
                                         const std::optional<std::string>& schema) {
    std::vector<StateRow> found;
    if (is_tables_own(kind)) {
        // A load asks only about its own tables.
        for (const Relation& relation : schema ? std::vector<Relation>() : listed_.relations)
            tables_.find(relation.name);
        for (const Metadata* table : tables_.all()) extend(found, rows_in(*table, kind));
        return found;
    }
    for (const std::string& each : schema ? Strings{*schema} : schemas_with_homes()) {
        const auto home = load_home(each);
        for (StateRow& row : home ? rows_in(*home, kind) : std::vector<StateRow>()) {
            if (kind == sync_table_kind) row.doubt = doubt_about(row, *home);
            found.push_back(std::move(row));
        }
    }
    return found;
}

std::optional<StateRow> CatalogState::find(const std::string& kind, const std::string& schema,
                                           const std::string& id) {
    const auto all = rows(kind, schema);
    const auto found = std::ranges::find(all, id, &StateRow::id);
    return found == all.end() ? std::nullopt : std::optional(*found);
}

bool CatalogState::keeps_rows(const TablePlan& table) {
    return table.has_rows != false && !table.replaces_all();
}

void CatalogState::write(const StateChanges& changes) {
    Outcomes outcomes;
    if (!commit({}, changes, outcomes))
        fail(ErrorKind::transient, "the table that holds the state has been replaced");
}

void CatalogState::drop_if_empty(const std::string& schema) {
    const auto home = load_home(schema);
    if (home && own_state(*home).empty()) tables_.catalog().drop(home->name, true);
}

bool CatalogState::try_lock(const TableName& table) {
    if (tables_.has_lock(table)) return true;
    if (table.schema.empty()) {
        // The name of a sync's own lock ends in its id.
        std::optional<Metadata> home;
        return tables_.try_lock(table, [&]() -> const Metadata* {
            if (listed_.default_schema.empty())
                take_stock(tables_.catalog().list(homes_, homes_.empty()));
            for (const std::string& schema : schemas_with_homes()) {
                home = load_home(schema);
                const auto is_its = [&](const StateRow& sync) {
                    return table.name.ends_with(sync.id);
                };
                if (home && std::ranges::any_of(rows_in(*home, sync_kind), is_its)) return &*home;
            }
            return nullptr;
        });
    }
    const auto find_anew = [&] { return tables_.forget(table), tables_.find(table); };
    if (!tables_.try_lock(table, find_anew)) return false;
    // Its last holder may have committed until now.
    if (find_anew() != nullptr) take_back_unconfirmed(table);
    return true;
}

void CatalogState::take_back_unconfirmed(const TableName& name) {
    Metadata table = *tables_.find(name);
    for (const auto& [property, text] :
         properties_from(table, mark_prefix) | std::ranges::to<Properties>()) {
        Json mark = parsed_state(text);
        const auto home = load_home(mark.at("home"));
        // Without that table, its sync has been dropped.
        if (!home || home->uuid != mark.at("home_uuid").get<std::string>()) continue;
        const auto head =
            to_integer(home->property(head_property(table, property.substr(mark_prefix.size()))));
        const std::int64_t sequence = mark.at("sequence");
        // Under another's later snapshot it stays, and the sync compares the table.
        if (sequence <= head.value_or(-1) ||
            sequence != (table.current ? table.head()->sequence : 0))
            continue;
        const auto parent = table.current ? table.head()->parent : std::nullopt;
        // So it does if another engine has expired the one before it.
        if (parent && !table.snapshots.contains(*parent)) continue;
        // And if that one lacks a column's values.
        if (mark.value("refills", false)) continue;
        tables_.forget(name);
        if (mark.at("created")) return tables_.catalog().drop(name, true);

        table.updates = {parent ? table.moving_main_to(*parent)
                                : Json{{"action", "remove-snapshot-ref"}, {"ref-name", "main"}},
                         {{"action", "remove-snapshots"}, {"snapshot-ids", {*table.current}}}};
        mark["sequence"] = head.value_or(-1);
        table.set_property(property, mark.dump());
        return commit_alone(tables_.catalog(), {table});
    }
}

/// First, since a sync that misses it would go on with rows that are no longer its own.
void CatalogState::tell_syncs_of_replacement(const Metadata& table, const StateChanges& changes) {
    if (changes.emptied_by.empty() || !std::ranges::contains(changes.emptied, table.name)) return;
    StateChanges told;
    for (const auto& mark : properties_from(table, mark_prefix)) {
        for (StateRow& row : rows(sync_table_kind, parsed_state(mark.second).at("home"))) {
            row.column = changes.emptied_by;
            if (row.table == table.name &&
                !std::ranges::contains(changes.stored, row.id, &StateRow::id))
                told.stored.push_back(row);
        }
    }
    write(told);
}

bool CatalogState::commit(std::span<WorkingTable* const> tables, const StateChanges& changes,
                          Outcomes& outcomes) {
    std::map<std::string, Metadata> homes;
    std::set<Metadata*> others;
    for (const auto* rows : {&changes.stored, &changes.updated, &changes.removed}) {
        for (const StateRow& row : *rows) {
            if (is_tables_own(row.kind)) {
                others.insert(tables_.find(row.table));
            } else if (!homes.contains(row.schema)) {
                auto home = rows == &changes.stored ? home_in(row.schema) : load_home(row.schema);
                if (home || rows == &changes.updated)
                    homes[row.schema] = home.value_or(Metadata{{row.schema}});
            }
        }
    }
    for (Metadata& home : homes | std::views::values) apply_shared(home, changes);

    std::vector<std::optional<SnapshotWriter>> writers(tables.size());
    storage::side_by_side(tables.size(), [&](std::size_t i) {
        const Metadata& table = tables[i]->metadata();
        in_context("table " + shown(table.name),
                   [&] { writers[i].emplace(*tables[i], summary_for(table, changes)); });
    });
    std::vector<TableCommit> commits;
    for (const auto& writer : writers) {
        const TableCommit commit = writer->commit();
        Metadata& table = commit.table;
        others.erase(&table);
        tell_syncs_of_replacement(table, changes);
        const std::int64_t sequence = commit.snapshot ? commit.snapshot->sequence
                                      : table.current ? table.head()->sequence
                                                      : 0;
        apply_own(table, sequence, changes);
        if (const StateRow* sync = sync_row_of(changes)) {
            Metadata& home = homes.at(sync->schema);
            const std::string head = head_property(table, sync->id);
            const std::string property = std::string(mark_prefix) + sync->id;
            // Only a snapshot of this commit may be taken back.
            const Json mark{{"format", state_format},
                            {"home", sync->schema},
                            {"home_uuid", home.uuid},
                            {"sequence", commit.snapshot || table.is_staged ? sequence : -1},
                            {"created", table.is_staged},
                            {"refills", table.renewed_field(sync->id) != nullptr}};
            table.set_property(property, mark.dump());
            table.note_fields(sync->id);
            home.set_property(head, std::to_string(sequence));
        }
        outcomes[table.name] =
            has_changes(commit) ? TableCommit::Outcome::unsent : TableCommit::Outcome::done;
        if (has_changes(commit)) commits.push_back(commit);
    }
    others.erase(nullptr);
    for (Metadata* table : others) {
        apply_own(*table, table->current ? table->head()->sequence : 0, changes);
        if (!table->updates.empty()) commits.push_back({*table, std::nullopt, true});
    }
    for (Metadata& home : homes | std::views::values) {
        if (!home.updates.empty()) commits.push_back({home, std::nullopt, true});
    }

    const auto settle = [&] {
        for (const TableCommit& commit : commits) outcomes[commit.table.name] = commit.outcome;
        for (std::size_t i = 0; i < tables.size(); ++i)
            writers[i]->settle(outcomes.at(tables[i]->metadata().name));
    };
    try {
        tables_.check_locks();
        if (!tables.empty()) fail_point("before-commit");
        const bool are_done = commit_all(tables_.catalog(), commits);
        return settle(), are_done;
    } catch (...) {
        settle();
        throw;
    }
}

}  // namespace rowhaul::iceberg
