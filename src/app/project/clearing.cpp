#include "app/project/clearing.hpp"

#include <set>

#include "api/target_parts.hpp"
#include "base/fail.hpp"
#include "plan/naming.hpp"

namespace rowhaul::project {
namespace {

std::optional<TableName> find_table(const std::string& name, const Inventory& inventory) {
    std::vector<TableName> found;
    try {
        found = choose_tables({.tables = {name}}, inventory);
    } catch (const Error&) {
        return std::nullopt;
    }
    if (found.size() > 1)
        fail("{} could be {}; spell it exactly", name, join(found, " or ", shown));
    if (std::ranges::find(inventory.relations, found[0], &Relation::name)->form ==
        Relation::Form::view)
        fail("{} is a view; clear the table behind it", name);
    return found[0];
}

std::vector<TableName> find_tables(const Clearing& clearing, const Inventory& inventory,
                                   Strings& notes) {
    std::set<TableName> tables;
    for (const std::string& name : clearing.tables) {
        if (const auto table = find_table(name, inventory)) {
            tables.insert(*table);
        } else if (std::ranges::contains(clearing.may_be_absent, name)) {
            notes.push_back(formatted("table {} is not there yet, so it was not cleared", name));
        } else {
            fail("there is no table {}{}", name,
                 suggestion(name, collect(inventory.relations,
                                          [](const Relation& each) { return each.name.name; })));
        }
    }
    return {tables.begin(), tables.end()};
}

}  // namespace

void clear_tables(Sessions& sessions, const Clearing& clearing, Report& report) {
    const auto target = sessions.open_target();
    StatementTarget& database = *target->part<StatementTarget>();
    Strings schemas = schemas_named({.tables = clearing.tables});
    extend(schemas, clearing.work_schemas);
    const Inventory inventory = target->part<TargetCatalog>()->list(schemas);
    const std::vector<TableName> tables = find_tables(clearing, inventory, report.notes);
    if (tables.empty()) return;
    lock_tables(sessions, *target, tables);
    database.begin();
    const auto counts = database.clear(tables);
    sessions.shielded([&] { database.commit(); });
    for (std::size_t i = 0; i < tables.size(); ++i) {
        report.tables.push_back({.table = tables[i].name,
                                 .schema = tables[i].schema,
                                 .mode = "clear",
                                 .rows = {.deleted = counts[i]}});
    }
}

}  // namespace rowhaul::project
