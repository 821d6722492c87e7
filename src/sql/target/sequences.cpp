#include "sql/target/sequences.hpp"

#include "base/fail.hpp"
#include "sql/source/sql_source.hpp"

namespace rowhaul {
namespace {

std::set<TableName> sequences_in_defaults(const PlanInput& input) {
    std::set<TableName> named;
    for (const TableInput& table : input.tables) {
        if (!table.target) continue;
        for (const Column& column : table.target->columns) {
            for (const Prerequisite& needed : column.prerequisites) {
                if (needed.what == "sequence") named.insert(needed.name);
            }
        }
    }
    return named;
}

}  // namespace

Table with_next_ids(const TablePlan& plan) {
    Table table{.name = plan.target.name, .columns = plan.stored_columns()};
    for (std::size_t i = 0; i < std::min(plan.source.table.columns.size(), table.columns.size());
         ++i) {
        auto& identity = table.columns[i].identity;
        const auto& source = plan.source.table.columns[i].identity;
        if (identity && source && source->increment == identity->increment)
            identity->next = source->next;
    }
    return table;
}

Statements sequence_moves(Run& run, Connection& target, bool all) {
    const PlanInput& input = run.input();
    const auto named = sequences_in_defaults(input);
    if (!all && named.empty()) return {};
    const auto schemas = collect(input.tables, [](const TableInput& table) {
        return std::pair(table.source.name.schema, table.target_name.schema);
    });
    const auto* source = dynamic_cast<const SqlSource*>(&run.inspector->source());
    if (source == nullptr) return {};
    const auto own =
        target.sequences(collect(schemas, [](const auto& pair) { return pair.second; }));
    if (own.empty()) return {};
    const auto originals = in_context("source", [&] {
        return source->connection()->sequences(
            collect(schemas, [](const auto& pair) { return pair.first; }));
    });
    Statements steps;
    for (const Identity& original : originals) {
        const bool keeps_name = named.contains(original.sequence);
        const TableName name =
            keeps_name ? original.sequence : input.naming.usual_name(original.sequence);
        const auto copy = std::ranges::find(own, name, &Identity::sequence);
        if (copy == own.end() || (!all && !named.contains(name))) continue;
        const std::string what = "the next value of sequence " + shown(name);
        if (!original.next) {
            run.leave_behind(what + ": this user may not read the source's; grant it SELECT");
        } else if ((original.increment > 0) == (copy->increment > 0)) {
            steps.push_back({target.dialect().advance_sequence(name, original).value(), what});
        }
    }
    return steps;
}

}  // namespace rowhaul
