#include "pipeline/changes/cascades.hpp"

#include "base/fail.hpp"

namespace rowhaul {
namespace {

/// From the source's names.
std::vector<Column> columns_for(const TableChanges& table, const Strings& names) {
    const Strings read = collect(table.plan.source.table.columns, &Column::name);
    return columns_named(table.target.columns(), collect(names, [&](const std::string& name) {
                             return table.plan.written[match_name(name, read).value()].name;
                         }));
}

std::shared_ptr<const Values> as_sort_keys(const Column& column, const Values& texts,
                                           const ChangeRequest::SortKeys& sort_keys) {
    std::map<std::string_view, std::size_t> places;
    Strings distinct;
    for (std::size_t row = 0; row < texts.size(); ++row) {
        if (places.try_emplace(texts.bytes(row), distinct.size()).second)
            distinct.emplace_back(texts.bytes(row));
    }
    const Strings keys = sort_keys(column, distinct);
    auto values = std::make_shared<Values>(Type{});
    for (std::size_t row = 0; row < texts.size(); ++row)
        texts.is_null(row) ? values->push_null()
                           : values->push_bytes(keys[places.at(texts.bytes(row))]);
    return values;
}

}  // namespace

std::vector<Column> Cascades::referring_columns(const Cascade& cascade) const {
    return columns_for(table_(cascade.child), cascade.key.columns);
}

/// The source's collation may let 'ab' refer to 'AB'.
RowFinder& Cascades::finder_of(std::size_t number) {
    const Cascade& cascade = set_.cascades[number];
    const TableChanges& child = table_(cascade.child);
    const auto columns = referring_columns(cascade);
    const auto normalise = [this, &cascade, &child, columns](Batch keys) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const Column& read = *child.plan.source_table.find(cascade.key.columns[i]);
            if (read.type.kind == Kind::text && columns[i].type.kind == Kind::text)
                keys.columns[i] = as_sort_keys(read, keys[i], sort_keys_);
        }
        return keys;
    };
    const bool has_text = std::ranges::any_of(
        columns, [](const Column& column) { return column.type.kind == Kind::text; });
    auto& finder = finders_[number];
    if (!finder)
        finder = child.target.finder(collect(columns, &Column::name), false,
                                     has_text ? normalise : RowFinder::Normaliser());
    return *finder;
}

void Cascades::apply(const ChangeRound& round, const ChangeGroup& group) {
    for (const auto& [number, rows] : round.cascades) {
        const Cascade& cascade = set_.cascades[number];
        const ChangeGroup::Rows& images = group.tables.at(cascade.parent);
        const auto values = [](const Batch& image, const std::vector<std::size_t>& places,
                               const RowNumbers& numbers) {
            return numbers.empty() ? Batch()
                                   : Batch{picked(image.columns, places), image.rows}.take(numbers);
        };
        queue(number, types_of(picked(set_.tables[cascade.parent].logged.before, cascade.before)),
              values(images.before, cascade.before, rows.before),
              values(images.after, cascade.after, rows.after));
    }
    for (; !waiting_.empty(); waiting_.pop_front()) carry_out(waiting_.front(), round);
}

void Cascades::queue(std::size_t number, const std::vector<Type>& types, const Batch& before,
                     const Batch& after) {
    const Cascade& cascade = set_.cascades[number];
    const auto columns = referring_columns(cascade);
    Step step{number,
              after.columns.empty() ? Operation::remove : Operation::update,
              {.rows = before.rows},
              {.rows = before.rows}};
    if (!cascade.acts_on(step.operation)) return;
    // No child refers to NULL, or holds a value that its column refuses.
    std::vector<Refusal> unusable;
    std::vector<Refusal> refused;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Type& type = columns[i].type;
        step.old_values.columns.push_back(
            ColumnConverter(types[i], type, false).convert(before.columns[i], i, unusable).values);
        step.new_values.columns.push_back(step.operation == Operation::remove ||
                                                  cascade.sets_null_on(step.operation)
                                              ? repeated(type, nullptr, before.rows)
                                              : ColumnConverter(types[i], type, true)
                                                    .convert(after.columns[i], i, refused)
                                                    .values);
    }
    auto kept = up_to(before.rows);
    std::erase_if(
        kept, [&](std::size_t row) { return std::ranges::contains(unusable, row, &Refusal::row); });
    for (const Refusal& refusal : refused) {
        if (std::ranges::contains(kept, refusal.row))
            fail("table {}: column {} cannot take the new key of its parent: {}; change the column",
                 shown(table_(cascade.child).plan.target.name), columns[refusal.column].name,
                 refusal.reason);
    }
    waiting_.push_back(
        {number, step.operation, step.old_values.take(kept), step.new_values.take(kept)});
}

void Cascades::carry_out(const Step& step, const ChangeRound& round) {
    const Cascade& cascade = set_.cascades[step.cascade];
    TableChanges& child = table_(cascade.child);
    std::map<RowId, std::size_t> parents;
    for (const auto& found : finder_of(step.cascade).find(step.old_values))
        parents.try_emplace(found.row, found.key);
    if (parents.empty()) return;
    const RowIds rows = collect(parents, [](const auto& each) { return each.first; });
    const Batch values =
        step.new_values.take(collect(parents, [](const auto& each) { return each.second; }));
    const bool deletes =
        step.operation == Operation::remove && !cascade.sets_null_on(step.operation);
    for (const std::size_t number : set_.tables[cascade.child].cascades) {
        const Cascade& next = set_.cascades[number];
        const Strings& referenced = next.key.parent_columns;
        const auto is_changed = [&](const std::string& name) {
            return match_name(name, cascade.key.columns).has_value();
        };
        if (std::ranges::contains(round.spared, next.child) ||
            !next.acts_on(deletes ? Operation::remove : Operation::update) ||
            (!deletes && std::ranges::none_of(referenced, is_changed)))
            continue;
        const auto columns = columns_for(child, referenced);
        const Batch before = child.target.fetch(rows, collect(columns, &Column::name));
        Batch after = deletes ? Batch() : before;
        for (std::size_t i = 0; i < after.columns.size(); ++i) {
            if (const auto place = match_name(referenced[i], cascade.key.columns))
                after.columns[i] = values.columns[*place];
        }
        queue(number, types_of(columns), before, after);
    }
    deletes ? child.remove(rows, round.time)
            : child.update(rows, collect(referring_columns(cascade), &Column::name), values,
                           round.time);
}

}  // namespace rowhaul
