#include "sql/target/merge/broken_rules.hpp"

#include "base/format.hpp"

namespace rowhaul {

std::vector<BrokenRule> broken_rules(const Dialect& dialect, const TablePlan& plan,
                                     bool only_inserts) {
    const Table& table = plan.target;
    const std::string rows = formatted("SELECT _c.{} FROM {} _c WHERE ", position_column,
                                       dialect.qualified(plan.staging_table));
    std::vector<BrokenRule> rules;
    if (plan.writes_all(collect(table.columns, &Column::name))) {
        for (const Check& check : table.checks)
            rules.push_back({rows + "NOT " + check.expression.substr(check.expression.find('(')),
                             {ErrorKind::bad_row, "it breaks " + check.expression}});
    }
    for (const ForeignKey& key : table.foreign_keys) {
        if (!plan.writes_all(key.columns) || key.parent == table.name) continue;
        rules.push_back(
            {rows + dialect.is_orphan(key, key.parent),
             {ErrorKind::orphan,
              formatted("it refers to a row that table {} does not have", shown(key.parent)),
              key.columns[0]}});
    }
    for (const Index* index : only_inserts ? table.unique_keys() : std::vector<const Index*>()) {
        const Strings columns = index->columns();
        if (!plan.writes_all(columns)) continue;
        // To the bit, since an index may be stricter than the collation.
        const auto compared =
            collect(columns, [&](const std::string& name) { return *table.find(name); });
        rules.push_back(
            {formatted("SELECT _s.{} FROM {} _s JOIN {} _t ON {} AND {}", position_column,
                       dialect.qualified(plan.staging_table), dialect.own_rows(table),
                       dialect.matching("_t", columns, "_s", columns),
                       dialect.identical("_t", compared)),
             {ErrorKind::duplicate,
              formatted("the table already has a row with this {}", join(columns, ", "))}});
    }
    return rules;
}

}  // namespace rowhaul
