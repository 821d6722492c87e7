#pragma once

#include "plan/plan.hpp"

namespace rowhaul {

/// Chooses the columns to read, pairs them with the target's, and settles the key and cursor.
void plan_columns(const JobSpec& job, const PlanInput& input, const TableInput& table,
                  NameSpace& names, TablePlan& planned, Plan& plan);

/// `to` is the type of the target's column, if that is known.
Type type_to_read(const PlanInput& input, const Type& from, const Type* to);

/// The mapped column that an option names.
const Column& named_column(const JobSpec& job, const PlanInput& input, const Mapping& mapping,
                           std::span<const Column> columns, const std::string& name,
                           std::string_view option);

/// The type in which `from` is written to a column of type `column`.
Type type_to_write(const JobSpec& job, const PlanInput& input, const TableInput& table,
                   const Column& from, const Type& column);

}  // namespace rowhaul
