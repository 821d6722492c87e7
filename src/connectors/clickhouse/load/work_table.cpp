#include "connectors/clickhouse/load/work_table.hpp"

#include "base/fail_point.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/locks.hpp"
#include "pipeline/report_json.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr int work_format = 1;
constexpr auto merge_setting = "min_parts_to_merge_at_once";

std::uint64_t first_of(const Checkpoint& segment) {
    return position_of(segment.chunk, segment.first);
}

std::string listed(const auto& numbers) {
    return join(numbers, ", ", [](std::uint64_t number) { return std::to_string(number); });
}

/// A condition for the rows of these segments.
std::string is_of(std::vector<Checkpoint> segments) {
    std::ranges::sort(segments, {}, first_of);
    // A row is in one if the bound below it is a start.
    std::vector<std::uint64_t> starts;
    std::vector<std::uint64_t> bounds{0};
    for (const Checkpoint& each : segments) {
        if (bounds.size() > 1 && bounds.back() == first_of(each)) {
            bounds.pop_back();
        } else {
            starts.push_back(first_of(each));
            if (first_of(each) > 0) bounds.push_back(first_of(each));
        }
        bounds.push_back(first_of(each) + each.digest.rows);
    }

    return starts.empty()
               ? "0"
               : formatted("roundDown(toUInt64({}), CAST([{}] AS Array(UInt64))) IN ({})",
                           position_name, listed(bounds), listed(starts));
}

/// Drops the work tables that other commands, which have ended, have left for the plan's table.
void drop_stale_work(Link& link, const TablePlan& plan) {
    const std::string& database = plan.work.schema;
    Locks locks(link);
    for (const std::string& name :
         tables_starting(link, database, work_table_name(plan.target.name, ""))) {
        const auto helper = parse_helper_name(name);
        if (helper && !name.starts_with(plan.work.name) &&
            locks.take(lock_id(link, command_lock(database, helper->command))))
            link.execute("DROP TABLE IF EXISTS " + qualified_name({database, name}));
    }
}

}  // namespace

TableName command_lock(const std::string& database, const std::string& command) {
    return {database, ledger_name(command)};
}

WorkTable::WorkTable(Link& link, TableRun& table, Draft& draft, const TableDdl& ddl)
    : link_(link),
      table_(table),
      draft_(draft),
      ddl_(ddl),
      name_(qualified_name(table.plan.work)),
      ledger_{table.plan.work.schema, table.plan.work.name + ledger_ending},
      columns_(table.plan.stored_columns()) {
    columns_.push_back(column_of(position_name, "Int64"));
    table.locator = Locator::position;
    // These would drop rows, or refuse them without saying which.
    const StoredTable& stored = draft.stored();
    is_twin_ =
        stored.table.checks.empty() &&
        (!table.plan.exists || (stored.engine() == "MergeTree" && !stored.has_clause("TTL") &&
                                !stored.has_clause("PROJECTION")));
}

std::vector<Checkpoint> WorkTable::earlier_segments() {
    const auto ledger = find_table(link_, ledger_);
    if (!ledger || !table_.plan.reads_chunks() || uuid_of(link_, table_.plan.work).empty())
        return {};
    const Json note = Json::parse(ledger->table.comment);
    if (note.at("format") > work_format)
        fail(
            "an interrupted run was made by a newer rowhaul; finish it with that, or remove it "
            "with `rowhaul leftovers`");
    const auto chunking = chunking_in_note(ddl_, table_, note.at("table"));
    if (!chunking || note.at("definition") != draft_.stored().definition) return {};
    auto saved =
        collect(link_.query("SELECT chunk, first_row, row_count, hash, stored_rows FROM " +
                            qualified_name(ledger_) + " ORDER BY chunk, first_row"),
                [](const Row& row) {
                    const auto number = [&](std::size_t cell) {
                        return static_cast<std::uint64_t>(row.integer(cell));
                    };
                    return Checkpoint{number(0), number(1), {number(2), number(3)}, number(4)};
                });
    std::uint64_t stored = 0;
    for (const Checkpoint& each : saved) stored += each.stored;
    // A server that has crashed may have lost some.
    if (saved.empty() || link_.count(name_ + " WHERE " + is_of(saved)) != stored) return {};
    table_.split = chunking->split;
    return saved;
}

std::vector<Checkpoint> WorkTable::open() {
    const TableName& work = table_.plan.work;
    drop_stale_work(link_, table_.plan);
    if (!tables_starting(link_, work.schema, work.name).empty()) {
        await_statements(link_, work.name);
        saved_ = earlier_segments();
        has_ledger_ = !saved_.empty();
        if (has_ledger_) return saved_;
        drop(link_);
    }
    if (!work.schema.empty()) create_database(link_, work.schema);
    link_.execute(formatted("CREATE TABLE {} {}", name_,
                            is_twin_ ? draft_.definition() : bare_definition(columns_)));
    if (is_twin_)
        link_.execute(formatted("ALTER TABLE {} ADD COLUMN {} Int64 CODEC(Delta, LZ4)", name_,
                                position_name));
    // Merges would slow the load down, and the dropping of that column would wait for them.
    if (!draft_.stored().has_clause(merge_setting))
        link_.execute(formatted("ALTER TABLE {} MODIFY SETTING {} = 50", name_, merge_setting));
    return {};
}

void WorkTable::keep_only(std::span<const ChunkCheck> checks) {
    if (saved_.empty()) return;
    std::set<std::uint64_t> stale;
    for (const ChunkCheck& check : checks) {
        for (const Checkpoint& each : check.stale) {
            if (check.task.table == &table_) stale.insert(first_of(each));
        }
    }
    std::vector<Checkpoint> kept = saved_;
    std::erase_if(kept, [&](const Checkpoint& each) { return stale.contains(first_of(each)); });
    if (!stale.empty())
        link_.execute(formatted("DELETE FROM {} WHERE chunk * {} + first_row IN ({})",
                                qualified_name(ledger_), position_of(1, 0), listed(stale)));
    // Also those of an insert that had not yet got into the ledger.
    const std::string others = formatted("{} WHERE NOT ({})", name_, is_of(kept));
    if (link_.count(others) > 0) link_.execute("DELETE FROM " + others);
    fail_point("stale-removed");
}

void WorkTable::record(Link& link, std::span<const Checkpoint> segments,
                       const std::string& source) {
    std::unique_lock lock(mutex_);
    if (!has_ledger_) {
        const Json note{{"format", work_format},
                        {"table", table_note(ddl_, table_)},
                        {"definition", draft_.stored().definition},
                        {"name", shown(table_.plan.target.name)},
                        {"source", source},
                        {"started", utc_stamp()}};
        link.execute(
            formatted("CREATE TABLE {} (chunk Int64, first_row Int64, row_count Int64, hash Int64, "
                      "stored_rows Int64) "
                      "ENGINE = MergeTree ORDER BY tuple() COMMENT {}",
                      qualified_name(ledger_), quote_text(dump(note))));
        has_ledger_ = true;
    }
    lock.unlock();
    link.execute(formatted("INSERT INTO {} VALUES {}", qualified_name(ledger_),
                           join(segments, ", ", [](const Checkpoint& each) {
                               return formatted(
                                   "({}, {}, {}, {}, {})", each.chunk, each.first, each.digest.rows,
                                   static_cast<std::int64_t>(each.digest.hash), each.stored);
                           })));
}

bool WorkTable::hand_over() {
    if (!is_twin_ || draft_.has("fresh")) return false;
    draft_.adopt(table_.plan.work);
    link_.execute(formatted("ALTER TABLE {} DROP COLUMN {}", draft_.fresh(), position_name));
    if (!draft_.stored().has_clause(merge_setting))
        link_.execute(formatted("ALTER TABLE {} RESET SETTING {}", draft_.fresh(), merge_setting));
    return true;
}

void WorkTable::drop(Link& link) const {
    drop_helpers(link, table_.plan.work.schema, table_.plan.work.name);
}

}  // namespace rowhaul::clickhouse
