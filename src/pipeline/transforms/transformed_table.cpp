#include "pipeline/transforms/transformed_table.hpp"

#include "base/fail.hpp"
#include "plan/casts.hpp"
#include "plan/columns.hpp"
#include "plan/job_rules.hpp"
#include "plan/new_table.hpp"

namespace rowhaul {

TransformedTable::TransformedTable(JobSpec job, const PlanInput& input, const TableInput& table)
    : job_(std::move(job)), input_(input), given_(table) {
    Mapping& mapping = given_.mapping = map_columns(job_, table.source, input.target.can);
    for (Column& column : mapping.columns) {
        if (!mapping.constants.contains(column.name))
            column.type = type_to_read(input, column.type, wanted_type(mapping, column));
    }
}

const Column* TransformedTable::in_target(const std::string& name) const {
    if (!given_.target) return nullptr;
    const auto& columns = given_.target->columns;
    const auto place = match_name(target_name(name, job_.names, input_.target.can),
                                  collect(columns, &Column::name));
    return place ? &columns[*place] : nullptr;
}

const Type* TransformedTable::wanted_type(const Mapping& mapping, const Column& column) const {
    if (const Column* existing = in_target(mapping.name_of(column.name))) return &existing->type;
    const Cast* cast =
        cast_for(input_,
                 {.source = {.name = given_.source.name},
                  .target_name = given_.target_name,
                  .own_job = given_.own_job,
                  .mapping = {.names = {{column.name, mapping.name_of(column.name)}}}},
                 column);
    return cast == nullptr ? nullptr : &cast->to;
}

TablePlan TransformedTable::input_plan(TablePlan plan) const {
    const Mapping& mapping = given_.mapping;
    auto& read = plan.source.table.columns;
    read.clear();
    plan.written.clear();
    plan.constants.clear();
    plan.reread = nullptr;
    for (const Column& column : mapping.columns) {
        if (mapping.constants.contains(column.name)) {
            plan.constants.push_back(
                make_constant(column.type, mapping.constants.at(column.name), column));
        } else {
            read.push_back(column);
        }
    }
    if (read.empty()) fail("it has no column that can be read");
    if (plan.cursor)
        plan.cursor =
            &named_column(job_, input_, mapping, read, job_.cursor, "--cursor") - read.data();
    for (Column& column : read) column.name = mapping.source_of(column.name);
    return plan;
}

js::Surroundings TransformedTable::surroundings() const {
    js::Surroundings around{.columns = given_.mapping.columns,
                            .table = given_.target_name.name,
                            .settings = job_.settings};
    for (std::size_t i = 0; i < around.columns.size(); ++i) {
        std::string& name = around.columns[i].name;
        if (given_.source.find(name) != nullptr) around.aliases[name] = i;
        name = given_.mapping.name_of(name);
    }
    for (const Column& column : around.columns) around.aliases.erase(column.name);
    return around;
}

/// Without a row, nothing shows the script's columns. A new table gets those that it was given,
/// and one that exists gets just what a plan for it needs.
Mapping TransformedTable::without_rows() const {
    Mapping mapping{.names = given_.mapping.names};
    Strings needed = job_.key;
    if (!job_.cursor.empty()) needed.push_back(job_.cursor);
    const auto is_named = [&](const Column& column, const std::string& name) {
        return find_mapped(job_, input_.target.can, mapping, {&column, 1}, name) != nullptr;
    };
    if (given_.target) {
        const Table& target = *given_.target;
        for (const Column& column : target.columns) {
            const bool is_validity = job_.mode == Mode::history &&
                                     one_of(column.name, {valid_from_column, valid_to_column});
            if (!column.generated && !is_validity &&
                (!column.nullable || needed.empty() ||
                 std::ranges::contains(target.key(), column.name)))
                needed.push_back(column.name);
        }
    }
    for (Column column : given_.mapping.columns) {
        const bool is_there = in_target(mapping.name_of(column.name)) != nullptr;
        const auto names_it = [&](const std::string& name) { return is_named(column, name); };
        if (is_there) column.type = {.kind = Kind::text};
        if (!given_.target || std::ranges::any_of(needed, names_it) ||
            (is_there && std::ranges::contains(given_.source.key(), column.name)))
            mapping.columns.push_back(std::move(column));
    }
    for (const std::string& name : needed) {
        if (find_mapped(job_, input_.target.can, mapping, mapping.columns, name) == nullptr)
            mapping.add(given_.source, name, {.kind = Kind::text});
    }
    return mapping;
}

void TransformedTable::describe(const js::OutputColumn& output, const std::optional<Type>& new_type,
                                Column& column) const {
    if (new_type && new_type->kind != column.type.kind) {
        column = {.name = column.name, .nullable = column.nullable, .comment = column.comment};
    }
    if (new_type) column.type = *new_type;
    column.nullable |= output.has_nulls() && !column.identity;
    // The target would work the value out again, and drop the script's.
    if (output.is_changed()) column.generation.clear();
}

TableInput TransformedTable::input_of(const std::shared_ptr<const js::Output>& output) const {
    TableInput table = given_;
    table.source.estimated_rows = output ? output->rows : given_.source.estimated_rows;
    table.has_no_rows = !output || output->rows == 0;
    table.mapping = table.has_no_rows ? without_rows() : Mapping{.names = given_.mapping.names};
    std::map<std::string, js::OutputChoice> choices;
    for (const std::size_t place : output ? output->present : std::vector<std::size_t>()) {
        const js::OutputColumn& returned = output->columns[place];
        Column& column = place < given_.mapping.columns.size()
                             ? table.mapping.columns.emplace_back(given_.mapping.columns[place])
                             : table.mapping.add(given_.source, returned.name(), {});
        const auto new_type = returned.new_type(wanted_type(table.mapping, column));
        describe(returned, new_type, column);
        choices[column.name] = {place, new_type};
    }
    table.mapping.stamps = given_.mapping.stamps;
    add_validity(job_, given_.source, table.mapping);
    table.reread = [=, none = table.has_no_rows](const Scan& rows) {
        if (none) return js::open_reader(std::make_shared<js::Output>(), {});
        return js::open_reader(output, collect(rows.table.columns, [&](const Column& column) {
                                   return choices.at(column.name);
                               }));
    };
    return table;
}

}  // namespace rowhaul
