#pragma once

#include "connectors/iceberg/table/working_table.hpp"
#include "plan/plan.hpp"

// What loads and syncs both do to whole rows, which have a table's `writable` fields.

namespace rowhaul::iceberg {

Fields written_fields(const Metadata& table, const TablePlan& plan);
std::size_t place_among(const Fields& fields, const std::string& column);

/// Puts `ended` copies in the place of the chosen rows.
void end_rows(WorkingTable& table, const TablePlan& plan, const Selection& rows, std::int64_t time);

/// Those without a value in the column, or with an empty name, all.
Selection current_rows(WorkingTable& table, const std::string& end_column);
std::uint64_t size_of(const Selection& rows);

}  // namespace rowhaul::iceberg
