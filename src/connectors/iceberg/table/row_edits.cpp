#include "connectors/iceberg/table/row_edits.hpp"

#include <ranges>

namespace rowhaul::iceberg {

Fields written_fields(const Metadata& table, const TablePlan& plan) {
    return table.fields_named(collect(plan.written, &Column::name));
}

std::size_t place_among(const Fields& fields, const std::string& column) {
    return std::ranges::find_if(fields,
                                [&](const Field& field) { return field.column.name == column; }) -
           fields.begin();
}

void end_rows(WorkingTable& table, const TablePlan& plan, const Selection& rows,
              std::int64_t time) {
    if (size_of(rows) == 0) return;
    table.require_all_writable();
    const Fields fields = table.writable();
    table.write(fields, [&](const WorkingTable::Sink& take) {
        table.scan(rows, fields, [&](const Batch& batch, auto) {
            take(ended(plan, collect(fields, &Field::column), batch,
                       [&](std::size_t) { return time; }));
        });
    });
    table.kill(rows);
}

Selection current_rows(WorkingTable& table, const std::string& end_column) {
    table.read_deletes();
    const Field* end = table.metadata().find(end_column);
    Selection rows;
    for (const LiveFile* file : table.files()) {
        RowSet& own = rows[file->first];
        table.scan(*file, end != nullptr ? Fields{*end} : Fields(), nullptr,
                   [&](const Batch& batch, std::span<const RowId> ids) {
                       for (std::size_t row = 0; row < batch.rows; ++row) {
                           if (end == nullptr || batch[0].is_null(row))
                               own.add(ids[row] - file->first);
                       }
                   });
    }
    return rows;
}

std::uint64_t size_of(const Selection& rows) {
    std::uint64_t count = 0;
    for (const RowSet& each : rows | std::views::values) count += each.size();
    return count;
}

}  // namespace rowhaul::iceberg
