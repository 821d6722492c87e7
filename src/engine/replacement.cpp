#include "engine/replacement.hpp"

#include <ranges>

#include "core/fail.hpp"

namespace rowhaul {
namespace {

const Table& target_of(const StagedRows& rows) {
    return rows.table().plan.target;
}

}  // namespace

Replacement::Replacement(Connection& target, std::vector<std::vector<StagedRows*>> groups)
    : target_(target), dialect_(target.dialect()), groups_(std::move(groups)) {
    for (const StagedRows* rows : std::views::join(groups_)) {
        rows->table().doing("locking it", [&] {
            if (const std::string lock = dialect_.exclude_writers(target_of(*rows).name);
                !lock.empty())
                target.execute(lock);
            referrers_[rows] = target.referrers(target_of(*rows).name);
            for (const Referrer& referrer : referrers_[rows]) {
                if (!target.describe(referrer.table).hides_rows) continue;
                fail(ErrorKind::permission,
                     "row-level security may hide rows of {} that refer to it; replace it as a "
                     "user who sees them all",
                     shown(referrer.table));
            }
        });
    }
}

std::string Replacement::is_referred_to(const std::string& row, const Referrer& referrer) const {
    return std::format(
        "SELECT 1 FROM {} _c WHERE {}", dialect_.qualified(referrer.table),
        dialect_.matching(row, referrer.key.parent_columns, "_c", referrer.key.columns));
}

std::string Replacement::delete_sql(const StagedRows& rows, const std::string& condition) const {
    // MariaDB's DELETE takes no alias.
    return std::format("DELETE FROM {} WHERE {}", dialect_.own_rows(target_of(rows)), condition);
}

/// A condition for a row that must hand a unique value to another. One UPDATE cannot do that, so
/// the row is deleted and comes back, if that loses nothing. Empty if there can be none.
std::string Replacement::gives_up_unique_value(const StagedRows& rows) const {
    const TablePlan& plan = rows.table().plan;
    const auto is_restored = [&](const Column& column) {
        return column.generated || plan.place_of(column.name) < plan.written.size();
    };
    if (!rows.matches() || !std::ranges::all_of(plan.target.columns, is_restored)) return {};
    const std::string row = dialect_.qualified(plan.target.name);
    Strings conditions;
    for (const Index* index : plan.target.unique_keys()) {
        const Strings columns = index->columns();
        const auto is_written = [&](const std::string& name) {
            return plan.place_of(name) < plan.written.size();
        };
        if (std::ranges::is_permutation(columns, plan.key) ||
            !std::ranges::all_of(columns, is_written))
            continue;
        // As a join, so that no index on the staging table is needed.
        conditions.push_back(std::format(
            "({}) IN (SELECT * FROM (SELECT {} FROM {} _t JOIN {} _s ON {} WHERE NOT ({})) _u)",
            dialect_.list(plan.key, row + "."), dialect_.list(plan.key, "_t."),
            dialect_.own_rows(plan.target), rows.name(),
            dialect_.matching("_t", columns, "_s", columns),
            dialect_.matching("_t", plan.key, "_s", plan.key)));
    }
    return join(conditions, " OR ");
}

void Replacement::make_room() {
    for (const StagedRows* rows : std::views::join(groups_) | std::views::reverse) {
        const TableName& name = target_of(*rows).name;
        const std::string row = dialect_.qualified(name);
        std::string unreferenced;
        for (const Referrer& referrer : referrers_[rows]) {
            // MySQL lets a DELETE read its own table only through a copy.
            const std::string copy = std::format(
                "SELECT 1 FROM (SELECT DISTINCT {} FROM {}) _c WHERE {}",
                dialect_.list(referrer.key.columns), row,
                dialect_.matching(row, referrer.key.parent_columns, "_c", referrer.key.columns));
            unreferenced +=
                std::format(" AND NOT EXISTS ({})",
                            referrer.table == name ? copy : is_referred_to(row, referrer));
        }
        rows->table().doing("deleting its old rows", [&] {
            rows->table().rows.deleted +=
                target_.execute(delete_sql(*rows, rows->is_missing(row) + unreferenced));
            const std::string in_the_way = gives_up_unique_value(*rows);
            if (!in_the_way.empty())
                target_.execute(delete_sql(*rows, "(" + in_the_way + ")" + unreferenced));
            // Without a key, old rows cannot be told from new ones later.
            if (!rows->matches()) check_unreferenced(*rows, {});
        });
    }
}

void Replacement::check_unreferenced(const StagedRows& rows, std::span<StagedRows* const> group) {
    for (const Referrer& referrer : referrers_[&rows]) {
        std::string referred = is_referred_to("_t", referrer);
        const auto peer = std::ranges::find(
            group, referrer.table, [](const StagedRows* each) { return target_of(*each).name; });
        if (peer != group.end()) referred += " AND NOT " + (*peer)->is_missing("_c");
        const Strings& columns = referrer.key.parent_columns;
        const Rows found = target_.query(std::format(
            "SELECT {} FROM {} _t WHERE {} AND EXISTS ({}) LIMIT 1", dialect_.list(columns, "_t."),
            dialect_.own_rows(target_of(rows)), rows.is_missing("_t"), referred));
        if (found.empty()) continue;
        Strings key;
        for (std::size_t i = 0; i < columns.size(); ++i)
            key.push_back(columns[i] + "=" + found[0].text(i));
        fail("the replace would delete row {}, which table {} refers to; {}", join(key, ", "),
             shown(referrer.table),
             rows.matches()
                 ? "replace that table in the same run, delete its rows first, or use --mode upsert"
                 : "name the referred columns with --key, so that rows are updated in place");
    }
}

void Replacement::delete_group(std::span<StagedRows* const> group) {
    const auto sql = [&](const StagedRows* rows) {
        return delete_sql(*rows, rows->is_missing(dialect_.qualified(target_of(*rows).name)));
    };
    if (dialect_.can.cycles == CycleLoading::unchecked) {
        // The rows may refer to each other, and nothing else does.
        target_.execute(dialect_.check_foreign_keys(false));
        for (const StagedRows* rows : group)
            rows->table().rows.deleted += target_.execute(sql(rows));
        target_.execute(dialect_.check_foreign_keys(true));
        return;
    }
    Strings deletes;
    Strings counts;
    for (const StagedRows* rows : group) {
        counts.push_back(std::format("(SELECT count(*) FROM _d{})", deletes.size()));
        deletes.push_back(std::format("_d{} AS ({} RETURNING 1)", deletes.size(), sql(rows)));
    }
    const Row deleted =
        target_.query(std::format("WITH {} SELECT {}", join(deletes, ", "), join(counts, ", ")))
            .at(0);
    for (std::size_t i = 0; i < group.size(); ++i)
        group[i]->table().rows.deleted += deleted.integer(i);
}

void Replacement::delete_rest() {
    for (std::vector<StagedRows*> group : groups_ | std::views::reverse) {
        std::erase_if(group, [&](const StagedRows* rows) {
            return !rows->matches() ||
                   (referrers_[rows].empty() && rows->table().rows.rejected == 0);
        });
        if (group.empty()) continue;
        for (const StagedRows* rows : group)
            rows->table().doing("", [&] { check_unreferenced(*rows, group); });
        group[0]->table().doing("deleting its old rows", [&] { delete_group(group); });
    }
}

}  // namespace rowhaul
