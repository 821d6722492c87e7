#include "sql/changes/target_checks.hpp"

#include "base/format.hpp"

namespace rowhaul {
namespace {

constexpr auto until_finished = " Put it back after --finish";

bool is_followed(const SyncedSet& set, const TableName& target) {
    return std::ranges::any_of(set.tables, [&](const SyncedTable& table) {
        return table.plan != nullptr && table.plan->target.name == target;
    });
}

bool has_all(const Strings& columns, const Strings& wanted) {
    return std::ranges::all_of(
        wanted, [&](const auto& name) { return std::ranges::contains(columns, name); });
}

void check_indexes(const Dialect& dialect, const SyncedTable& followed, const Strings& key,
                   Strings& problems) {
    const TablePlan& plan = *followed.plan;
    std::vector<Index> indexes = plan.target.indexes;
    if (plan.target.primary_key) indexes.push_back(*plan.target.primary_key);
    for (const Index& index : indexes) {
        const auto is_written = [&](const std::string& name) {
            return plan.writes(name) || plan.target.find(name)->generated;
        };
        const bool harmless = index.plain && (has_all(index.columns(), key) ||
                                              std::ranges::none_of(index.columns(), is_written));
        if ((!index.unique && !index.constraint) || harmless || index.native.contains("DEFERRABLE"))
            continue;
        problems.push_back(formatted("{} would refuse rows that swap values: run {};{}",
                                     label(plan.target, index),
                                     dialect.drop_index(plan.target.name, index), until_finished));
    }
}

void check_foreign_keys(Connection& target, const SyncedSet& set, const Table& table,
                        Strings& problems) {
    const Dialect& dialect = target.dialect();
    const bool are_suspended = dialect.check_foreign_keys(false).has_value();
    for (const ForeignKey& key : table.foreign_keys) {
        const bool waits = key.native.contains("DEFERRABLE") && key.on_delete == "NO ACTION" &&
                           key.on_update == "NO ACTION";
        // To a table outside the sync, a key that is checked does no harm, and one that is not
        // could be broken.
        if (is_followed(set, key.parent) ? are_suspended || waits
                                         : !are_suspended || !dialect.can.late_foreign_keys)
            continue;
        problems.push_back(formatted(
            "{} cannot be kept to while changes are applied: run {};{}", label(table, key),
            dialect.drop_foreign_key(table.name, key.name), until_finished));
    }
}

void check_referrers(Connection& target, const SyncedSet& set, std::span<const TableName> tables,
                     Strings& problems) {
    for (const Referrer& referrer : target.referrers(tables)) {
        if (is_followed(set, referrer.table)) continue;
        problems.push_back(formatted(
            "table {} refers to table {} by a foreign key ({}), and is not in the sync: add it, or "
            "drop that key.{}",
            shown(referrer.table), shown(referrer.key.parent), join(referrer.key.columns, ", "),
            until_finished));
    }
}

Strings table_problems(Connection& target, const SyncedSet& set, const SyncedTable& followed,
                       bool owed_constraints) {
    const TablePlan& plan = *followed.plan;
    const Table& table = plan.target;
    const Dialect& dialect = target.dialect();
    const std::string name = shown(table.name);
    Strings problems;
    for (const std::string& trigger : table.triggers) {
        problems.push_back(
            formatted("trigger {} of table {} would run for changes that the source "
                      "has already made: run {};{}",
                      trigger, name, dialect.drop_trigger(table.name, trigger), until_finished));
    }
    if (!table.transactional)
        problems.push_back(formatted("table {} is {}, which has no transactions: make it InnoDB",
                                     name, table.storage));
    if (!table.bulk_obstacle.empty())
        problems.push_back(formatted(
            "table {} is a view, or has rules or row-level security: sync into a plain table",
            name));
    const Strings key =
        collect(followed.key, [&](std::size_t place) { return plan.written[place].name; });
    if (!key.empty() && !table.is_unique_on(key)) {
        problems.push_back(formatted(
            "table {} has no key to find changed rows by: run CREATE UNIQUE INDEX {} ON {} ({});",
            name, dialect.quote(table.name.name + "_key"), dialect.qualified(table.name),
            dialect.list(key)));
    }
    if (owed_constraints) return problems;
    // Without a key, all old rows go before any new one comes.
    if (!key.empty()) check_indexes(dialect, followed, key, problems);
    check_foreign_keys(target, set, table, problems);
    return problems;
}

}  // namespace

Strings target_problems(Connection& target, const SyncedSet& set,
                        const std::function<bool(const SyncedTable&)>& owes_constraints) {
    Strings problems;
    std::vector<TableName> unconstrained;
    for (const SyncedTable& table : set.tables) {
        if (table.plan == nullptr || !table.plan->exists) continue;
        const bool owes = owes_constraints(table);
        extend(problems, table_problems(target, set, table, owes));
        if (!owes) unconstrained.push_back(table.plan->target.name);
    }
    if (!unconstrained.empty()) check_referrers(target, set, unconstrained, problems);
    return problems;
}

}  // namespace rowhaul
