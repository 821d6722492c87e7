#include "sql/target/resume/resume.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "plan/helper_names.hpp"
#include "sql/target/resume/helper_tables.hpp"

namespace rowhaul {
namespace {

using nlohmann::json;

/// A condition for the rows of these parts, by Locator::transaction.
std::string written_by(const Dialect& target, std::span<const Checkpoint> saved) {
    return formatted("{} IN ({})", target.physical_rows()->row_transaction(),
                     join(saved, ",", [](const Checkpoint& checkpoint) {
                         return std::to_string(checkpoint.first_id);
                     }));
}

}  // namespace

TableDdl ddl_by(const Dialect& target) {
    return [&target](const TablePlan& plan, const Table& defined) {
        Strings statements = collect(target.create({defined, plan.work}), &Statement::sql);
        extend(statements, collect(target.build({defined, plan.work}), &Statement::sql));
        return statements;
    };
}

Resumption::Resumption(Run& run, Connection& target, const Checkpoints& checkpoints)
    : run_(run), inspector_(*run.inspector), checkpoints_(checkpoints), target_(target) {
    if (!inspector_.exists(checkpoints.name())) return;
    checkpoints.await_writers(target_);
    notes_ = checkpoints.notes(target_);
    if (!notes_.contains("run")) {
        notes_.clear();
    } else if (json::parse(notes_["run"]).value("format", 0) > ledger_format) {
        fail(
            "an interrupted run was made by a newer rowhaul; finish it with that, or remove it "
            "with `rowhaul leftovers`");
    }
    listed_ = checkpoints.saved(target_);
}

bool Resumption::take_over(TableRun& table) {
    const TablePlan& plan = table.plan;
    const Dialect& dialect = target_.dialect();
    const auto found = notes_.find(table_id(plan.target.name));
    if (found == notes_.end() || !inspector_.exists(plan.first_stop())) return false;
    const auto chunking = chunking_in_note(ddl_by(dialect), table, found->second);
    if (!chunking) return false;
    const auto& [split, locator] = *chunking;
    if (locator == Locator::whole && split.chunks() > 1) return false;
    const Table work = target_.describe(plan.first_stop());
    if (locator == Locator::position && work.find(position_column) == nullptr) return false;

    auto saved = std::move(listed_[found->first]);
    std::int64_t stored = 0;
    std::int64_t last_id = 0;
    for (const Checkpoint& checkpoint : saved) {
        stored += checkpoint.stored;
        if (checkpoint.stored > 0)
            last_id = std::max<std::int64_t>(last_id, checkpoint.first_id + checkpoint.stored - 1);
    }
    if (saved.empty()) return false;
    // Someone may have emptied it. A VACUUM may renumber rows, and a restore or a savepoint gives
    // them other transactions.
    const std::string landmark =
        locator == Locator::row_id ? formatted("max({})", *dialect.hidden_row_id(plan.target))
        : locator == Locator::transaction
            ? formatted("count(CASE WHEN {} THEN 1 END)", written_by(dialect, saved))
            : "count(*)";
    const Row held =
        target_
            .query(formatted("SELECT count(*), {} FROM {}", landmark, dialect.qualified(work.name)))
            .at(0);
    if (held.integer(0) != stored ||
        held.integer(1) != (locator == Locator::row_id ? last_id : stored))
        return false;

    drop_early_foreign_keys(target_, work);
    table.split = split;
    table.locator = locator;
    saved_[&table] = std::move(saved);
    return true;
}

void Resumption::remove_stale(TableRun& table, std::span<const ChunkCheck> checks) {
    const TablePlan& plan = table.plan;
    const Dialect& dialect = target_.dialect();
    Split in_target = table.split;
    for (std::string& name : table.locator == Locator::range ? std::span(in_target.columns)
                                                             : std::span<std::string>()) {
        const auto& read = plan.source.table.columns;
        name = plan.written[std::ranges::find(read, name, &Column::name) - read.begin()].name;
    }
    Strings ranges;
    std::vector<Checkpoint> stale;
    for (const ChunkCheck& check : checks) {
        if (check.task.table != &table || check.stale.empty()) continue;
        extend(stale, check.stale);
        if (table.locator == Locator::range || table.locator == Locator::whole) {
            const auto range =
                table.locator == Locator::range ? in_target.range(check.task.chunk) : std::nullopt;
            ranges.push_back(range ? condition_of(dialect, *range) : "1 = 1");
            continue;
        }
        if (table.locator == Locator::transaction) continue;
        for (const Checkpoint& checkpoint : check.stale) {
            const bool by_id = table.locator == Locator::row_id;
            const std::int64_t first =
                by_id ? checkpoint.first_id : position_of(checkpoint.chunk, checkpoint.first);
            ranges.push_back(
                formatted("{0} >= {1} AND {0} < {2}",
                          by_id ? *dialect.hidden_row_id(plan.target) : position_column, first,
                          first + (by_id ? checkpoint.stored : checkpoint.digest.rows)));
        }
    }
    if (stale.empty()) return;
    if (table.locator == Locator::transaction) ranges = {written_by(dialect, stale)};
    target_.begin(Writes::work_tables);
    std::uint64_t removed = 0;
    // Several at once, since each statement may read the whole table.
    constexpr std::size_t at_once = 200;
    for (std::size_t first = 0; first < ranges.size(); first += at_once) {
        const auto some =
            std::span(ranges).subspan(first, std::min(at_once, ranges.size() - first));
        removed +=
            target_.execute(formatted("DELETE FROM {} WHERE ({})",
                                      dialect.qualified(plan.first_stop()), join(some, ") OR (")));
    }
    for (const Checkpoint& checkpoint : stale) removed -= checkpoint.stored;
    if (removed != 0)
        fail(
            "its work table is not as the ledger says; remove it with `rowhaul leftovers "
            "--remove`");
    checkpoints_.remove(target_, table_id(plan.target.name), stale);
    target_.execute("COMMIT");
    fail_point("stale-removed");
}

std::vector<ChunkTask> Resumption::remaining(std::span<TableRun* const> tables) {
    const auto checks = check_chunks(run_, tables, saved_);
    for (TableRun* table : tables)
        table->doing("writing the target", [&] { remove_stale(*table, checks); });
    return unfinished(checks);
}

}  // namespace rowhaul
