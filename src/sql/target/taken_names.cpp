#include "sql/target/taken_names.hpp"

#include "base/fail.hpp"

namespace rowhaul {
namespace {

/// The names that it gets only when it is published.
Strings late_names(const TablePlan& plan) {
    if (plan.exists) return {};
    const Table& table = plan.target;
    Strings names = collect(table.indexes, &Index::name);
    extend(names, collect(table.foreign_keys, &ForeignKey::name));
    if (table.primary_key) names.push_back(table.primary_key->name);
    for (const Column& column : table.columns) {
        if (column.identity && column.identity->owns_sequence)
            names.push_back(column.identity->sequence.name);
    }
    std::erase(names, "");
    return names;
}

}  // namespace

bool has_common_names(const Plan& plan) {
    return std::ranges::any_of(plan.tables, [](const TablePlan& table) {
        return std::ranges::any_of(late_names(table), [&](const std::string& name) {
            return !name.starts_with(table.target.name.name + "_");
        });
    });
}

void require_free_names(Connection& target, const PlanInput& input, const Plan& plan) {
    std::set<std::string> schemas;
    for (const TablePlan& table : plan.tables) {
        if (!table.exists) schemas.insert(table.target.name.schema);
    }
    const NameSpace now = target.name_space({schemas.begin(), schemas.end()});
    for (const TablePlan& table : plan.tables) {
        for (const std::string& name : late_names(table)) {
            const TableName wanted{table.target.name.schema, name};
            if (!now.has(wanted) || input.names.has(wanted)) continue;
            fail(ErrorKind::transient, "table {}: another load has taken the name {} meanwhile",
                 shown(table.target.name), name);
        }
    }
}

}  // namespace rowhaul
