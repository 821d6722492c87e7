#include "sql/changes/constraints.hpp"

#include "base/fail.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {
namespace {

bool constrains(const Index& index) {
    return index.unique || index.constraint;
}

bool has_index(const Table& table, const Index& index) {
    return constrains(index) && std::ranges::any_of(table.indexes, [&](const Index& other) {
               return other.unique == index.unique && constrains(other) &&
                      other.columns() == index.columns() && other.plain == index.plain &&
                      (index.plain || other.native == index.native);
           });
}

bool has_foreign_key(const Table& table, const ForeignKey& key) {
    return std::ranges::any_of(table.foreign_keys, [&](const ForeignKey& other) {
        return other.columns == key.columns && other.parent == key.parent;
    });
}

/// As `designed`, with only what it has and `actual` lacks.
Table missing_constraints(const Table& designed, const Table& actual, const Dialect& dialect) {
    Table missing{.name = actual.name, .partitioned = actual.partitioned};
    for (const Index& index : designed.indexes) {
        if (constrains(index) && !has_index(actual, index)) missing.indexes.push_back(index);
    }
    for (const ForeignKey& key : designed.foreign_keys) {
        // Where they were declared from the start, publishing them only checks them.
        if (dialect.can.late_foreign_keys != has_foreign_key(actual, key))
            missing.foreign_keys.push_back(key);
    }
    return missing;
}

}  // namespace

void put_off_constraints(Plan& plan, const Dialect& target) {
    for (TablePlan& table : plan.tables) {
        if (table.exists) continue;
        std::erase_if(table.target.indexes, constrains);
        if (target.can.late_foreign_keys) table.target.foreign_keys.clear();
    }
}

Statements owed_constraints(const Dialect& dialect, const Plan& designed, const Plan& followed) {
    std::vector<NewTable> tables;
    Statements statements;
    for (std::size_t i = 0; i < designed.tables.size(); ++i) {
        if (designed.tables[i].exists) continue;
        const Table& actual = followed.tables[i].target;
        tables.push_back(
            {missing_constraints(designed.tables[i].target, actual, dialect), actual.name});
        extend(statements, dialect.build(tables.back()));
    }
    extend(statements, dialect.publish(tables));
    return statements;
}

void take_back_constraints(Connection& target, const Plan& designed, const PlanInput& input) {
    const Dialect& dialect = target.dialect();
    Strings keys;
    Strings indexes;
    for (std::size_t i = 0; i < designed.tables.size(); ++i) {
        const auto& actual = input.tables[i].target;
        if (designed.tables[i].exists || !actual) continue;
        for (const ForeignKey& key : actual->foreign_keys) {
            if (dialect.can.late_foreign_keys && has_foreign_key(designed.tables[i].target, key))
                keys.push_back(dialect.drop_foreign_key(actual->name, key.name));
        }
        for (const Index& index : actual->indexes) {
            if (has_index(designed.tables[i].target, index))
                indexes.push_back(dialect.drop_index(actual->name, index));
        }
    }
    // A key may rest on an index.
    extend(keys, indexes);
    in_context("taking back the constraints that --finish added", [&] {
        for (const std::string& sql : keys) target.execute(sql);
    });
}

void add_partitions(Run& run, Connection& target, const TableInput& table) {
    const PlanInput& input = run.input();
    if (!table.target->partitioned || !input.same_engine()) return;
    Table grown{.name = table.target_name};
    for (const Partition& partition : table.source.partitions) {
        const TableName name = input.naming.usual_name(partition.name);
        if (input.naming.exists(name)) continue;
        const bool is_top = partition.parent == table.source.name;
        grown.partitions.push_back({name,
                                    is_top ? grown.name : input.naming.usual_name(partition.parent),
                                    partition.native});
    }
    if (grown.partitions.empty()) return;
    extend(grown.partitions, table.target->partitions);
    // The first statement makes the table, and one follows for each partition.
    const Statements all = target.dialect().create({grown, grown.name});
    for (std::size_t i = 0; i + table.target->partitions.size() < grown.partitions.size(); ++i)
        execute_all(run, target, {{all[i + 1].sql, "partition " + shown(grown.partitions[i].name)}},
                    false);
}

}  // namespace rowhaul
