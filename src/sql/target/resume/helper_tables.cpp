#include "sql/target/resume/helper_tables.hpp"

#include <set>

#include "base/fail.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul {

TableName checkpoints_of(const PlanInput& input) {
    return {input.home_schema(), ledger_name(input.command)};
}

void drop_helpers(Connection& target, std::span<const TableName> tables) {
    if (tables.empty()) return;
    const Dialect& dialect = target.dialect();
    const bool checked = !dialect.can.transactional_ddl;
    if (checked) target.execute_if_any(dialect.check_foreign_keys(false));
    for (const TableName& table : tables) target.execute(dialect.drop_if_present(table));
    if (checked) target.execute_if_any(dialect.check_foreign_keys(true));
}

void sweep_helpers(const Inspector& inspector, Connection& target) {
    const PlanInput& input = inspector.input();
    const Strings ours =
        collect(input.tables, [](const TableInput& table) { return table_id(table.target_name); });
    std::vector<TableName> dropped;
    std::set<std::string> swept;
    std::set<std::string> still_needed;
    for (const Relation& relation : inspector.existing().relations) {
        const auto helper = parse_helper_name(relation.name.name);
        if (!helper || helper->table.empty() || helper->command == input.command ||
            relation.form != Relation::Form::table)
            continue;
        const bool is_ours = std::ranges::contains(ours, helper->table);
        (is_ours ? swept : still_needed).insert(helper->command);
        if (is_ours) dropped.push_back(relation.name);
    }
    for (const Relation& relation : inspector.existing().relations) {
        const auto helper = parse_helper_name(relation.name.name);
        if (!helper || !helper->table.empty() || !swept.contains(helper->command) ||
            still_needed.contains(helper->command))
            continue;
        if (target.try_lock(relation.name)) dropped.push_back(relation.name);
    }
    in_context("removing what an interrupted run left", [&] { drop_helpers(target, dropped); });
}

void drop_early_foreign_keys(Connection& target, const Table& work) {
    if (target.dialect().can.transactional_ddl) return;
    for (const ForeignKey& key : work.foreign_keys)
        target.execute(target.dialect().drop_foreign_key(work.name, key.name));
}

}  // namespace rowhaul
