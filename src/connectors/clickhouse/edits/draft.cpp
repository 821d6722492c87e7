#include "connectors/clickhouse/edits/draft.hpp"

#include "base/fail.hpp"
#include "base/random.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/locks.hpp"
#include "pipeline/changes/editable_table.hpp"

namespace rowhaul::clickhouse {
namespace {

bool can_have_twin(Link& link, const StoredTable& stored) {
    const std::string& engine = stored.engine();
    if (engine.starts_with("Replicated"))
        return database_engine(link, stored.table.name.schema) == "Replicated";
    return engine.ends_with("MergeTree") || is_simple_engine(engine);
}

Edit edit_of(const Link& link, const TableName& table) {
    return {
        .table = in_full(link, table),
        .prefix = formatted("{}{}_", draft_prefix(lock_id(link, table)), random_name().substr(8))};
}

}  // namespace

std::string obstacle_to_exchange(Link& link, const StoredTable& stored, bool replaces_all) {
    if (replaces_all ? !can_have_twin(link, stored) : !stored.is_local_merge_tree())
        return "it is a " + stored.engine();
    if (replaces_all) return {};
    if (!stored.views.empty())
        return formatted("materialized view {} must see its new rows", stored.views[0]);
    // Nothing would show that one of its inserts is on the way to the old table.
    const std::string feeder = feeder_of(link, stored.table.name);
    return feeder.empty() ? "" : feeder + " writes to it too";
}

Draft::Draft(Link& link, StoredTable stored, RowKey key)
    : link_(link),
      stored_(std::move(stored)),
      definition_("AS " + qualified_name(stored_.table.name) +
                  (can_have_twin(link, stored_) ? "" : " ENGINE = MergeTree ORDER BY tuple()")),
      edit_(edit_of(link, stored_.table.name)) {
    edit_.uuid = stored_.uuid;
    edit_.key = std::move(key);
}

Draft::Draft(Link& link, const Table& table, std::string definition)
    : link_(link),
      stored_{table},
      definition_(std::move(definition)),
      edit_(edit_of(link, table.name)) {
    edit_.form = Edit::Form::create;
}

Draft::~Draft() {
    if (!roles_.empty())
        tidy_up(link_, [&](Link& link) { drop_helpers(link, edit_.table.schema, edit_.prefix); });
}

std::string Draft::fresh() {
    if (roles_.insert("fresh").second)
        link_.execute(formatted("CREATE TABLE {} {}", edit_.helper_sql("fresh"), definition_));
    return edit_.helper_sql("fresh");
}

std::string Draft::gone() {
    auto columns = columns_named(stored_.table.columns, edit_.key.columns);
    // Even without keys, it tells that the deleting is yet to be done.
    if (columns.empty()) columns.push_back(column_of("none", "UInt8"));
    return helper("gone", columns);
}

std::string Draft::helper(const std::string& role, std::span<const Column> columns) {
    if (roles_.insert(role).second)
        link_.execute(
            formatted("CREATE TABLE {} {}", edit_.helper_sql(role), bare_definition(columns)));
    return edit_.helper_sql(role);
}

void Draft::adopt(const TableName& table) {
    roles_.insert("fresh");
    link_.execute(
        formatted("RENAME TABLE {} TO {}", qualified_name(table), edit_.helper_sql("fresh")));
}

void Draft::delete_fresh(const std::string& condition) {
    fresh();
    delete_where(link_, stored_, edit_.helper("fresh"), condition);
}

void Draft::clear() {
    if (has("fresh")) link_.execute("TRUNCATE TABLE " + fresh());
    edit_.condition = "1";
}

std::string Draft::rows(const Strings& columns, const std::string& condition) const {
    const std::string list = columns.empty() ? "" : name_list(columns) + ", ";
    const std::string old =
        formatted("(SELECT {}0 AS _rowhaul_is_fresh FROM {}{} WHERE {} AND {}", list,
                  qualified_name(edit_.table), merges_rows(stored_.engine()) ? " FINAL" : "",
                  condition, is_not(has("gone") ? edit_.goes() : edit_.condition));
    return has("fresh") ? formatted("{} UNION ALL SELECT {}1 FROM {} WHERE {})", old, list,
                                    edit_.helper_sql("fresh"), condition)
                        : old + ")";
}

std::uint64_t Draft::count(const std::string& end_column) const {
    return link_.count(rows({}, has_not_ended(end_column)));
}

void Draft::build_next() {
    const std::string table = qualified_name(edit_.table);
    const std::string next = edit_.helper_sql("next");
    edit_.mark = write_mark(link_, edit_.table);
    if (edit_.mark.is_unsettled) return;
    link_.execute(formatted("CREATE TABLE {} {}", next, definition_));
    // Parts are shared by hard links, and not copied. A delete visits each part that is there, so
    // the partitions that lose no row come after it.
    Strings others = partitions_of(link_, edit_.table);
    const Strings losing =
        others.size() < 2
            ? others
            : first_cells(link_.query(formatted("SELECT DISTINCT _partition_id FROM {} WHERE {}",
                                                table, edit_.goes())));
    std::erase_if(others, [lost = std::set(losing.begin(), losing.end())](const std::string& id) {
        return lost.contains(id);
    });
    alter_partitions(link_, next, losing, "ATTACH", "FROM " + table);
    delete_gone(link_, edit_, stored_, edit_.helper("next"));
    alter_partitions(link_, next, others, "ATTACH", "FROM " + table);
    if (has("fresh"))
        link_.execute(formatted("ALTER TABLE {} ATTACH PARTITION ALL FROM {}", next, fresh()));
    // Each exchange ends the merges that are under way, so a long one might never finish.
    if (edit_.mark.most_parts > 50) link_.execute("OPTIMIZE TABLE " + next);
    edit_.next_uuid = uuid_of(link_, edit_.helper("next"));
}

std::optional<Edit> Draft::finish() {
    const bool is_new = edit_.form == Edit::Form::create;
    if (is_new || (edit_.condition == "1" && obstacle_to_exchange(link_, stored_, true).empty())) {
        if (!is_new) edit_.form = Edit::Form::replace;
        link_.execute(formatted("RENAME TABLE {} TO {}", fresh(), edit_.helper_sql("next")));
        edit_.next_uuid = uuid_of(link_, edit_.helper("next"));
        return edit_;
    }
    if (edit_.condition == "0" && !has("gone"))
        return has("fresh") ? std::optional(edit_) : std::nullopt;
    if (!stored_.engine().ends_with("MergeTree") && stored_.engine() != "Memory")
        fail("its engine, {}, cannot delete rows; use --mode append, or load a MergeTree table",
             stored_.engine());
    gone();
    if (obstacle_to_exchange(link_, stored_, false).empty()) build_next();
    return edit_;
}

}  // namespace rowhaul::clickhouse
