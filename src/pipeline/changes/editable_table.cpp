#include "pipeline/changes/editable_table.hpp"

#include "base/fail.hpp"
#include "data/text_form.hpp"

namespace rowhaul {

Batch EditableTable::completed(const Strings& given, const Batch& rows,
                               std::span<const std::optional<RowId>> origins) {
    std::vector<Column> others = columns();
    std::erase_if(others,
                  [&](const Column& column) { return std::ranges::contains(given, column.name); });
    const auto has_origin = [&](std::size_t row) { return row < origins.size() && origins[row]; };
    RowIds earlier;
    std::vector<std::size_t> fresh;
    for (std::size_t row = 0; row < rows.rows && !others.empty(); ++row)
        has_origin(row) ? earlier.push_back(*origins[row]) : fresh.push_back(row);
    const Batch kept = earlier.empty() ? Batch() : fetch(earlier, collect(others, &Column::name));
    const Batch made = fresh.empty() ? Batch() : defaults(given, rows.take(fresh), others);
    Batch whole{.rows = rows.rows};
    for (const Column& column : columns()) {
        const std::size_t other = place_among(others, column.name);
        if (other == others.size()) {
            whole.columns.push_back(
                rows.columns[std::ranges::find(given, column.name) - given.begin()]);
            continue;
        }
        auto values = std::make_shared<Values>(column.type);
        for (std::size_t row = 0, next = 0; row < rows.rows; ++row)
            has_origin(row) ? values->push_from(kept[other], next++)
                            : values->push_from(made[other], row - next);
        whole.columns.push_back(std::move(values));
    }
    return whole;
}

std::size_t place_among(std::span<const Column> columns, const std::string& name) {
    return std::ranges::find(columns, name, &Column::name) - columns.begin();
}

std::vector<Column> columns_named(std::span<const Column> columns, const Strings& names) {
    return collect(names,
                   [&](const std::string& name) { return columns[place_among(columns, name)]; });
}

std::shared_ptr<const Values> repeated(const Type& type, const Values* one, std::size_t rows) {
    auto values = std::make_shared<Values>(type);
    while (values->size() < rows) one != nullptr ? values->push_from(*one, 0) : values->push_null();
    return values;
}

Batch ended(const TablePlan& plan, std::span<const Column> columns, Batch rows,
            const std::function<std::int64_t(std::size_t)>& time_of) {
    const std::size_t end = place_among(columns, plan.target.end_column);
    const std::size_t start = place_among(columns, plan.start_column);
    auto times = std::make_shared<Values>(columns[end].type);
    std::vector<std::size_t> kept;
    Constant stamp;
    for (std::size_t row = 0; row < rows.rows; ++row) {
        if (row == 0 || time_of(row) != time_of(row - 1))
            stamp = make_stamp(time_of(row), columns[end]);
        times->push_from(*stamp.value, 0);
        const bool has_start =
            start < columns.size() && is_calendar(columns[start].type) && rows[start].width() == 8;
        if (has_start && rows[start].at<std::int64_t>(row) > time_of(row))
            fail_later_version(text_form(columns[start].type, rows[start], row));
        if (!has_start || rows[start].at<std::int64_t>(row) < time_of(row)) kept.push_back(row);
    }
    rows.columns[end] = std::move(times);
    return kept.size() == rows.rows ? rows : rows.take(kept);
}

void fail_later_version(const std::string& start) {
    fail(
        "it has a version from {}, which is not before this run began; check this machine's clock, "
        "and run again",
        start);
}

}  // namespace rowhaul
