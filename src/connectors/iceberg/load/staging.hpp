#pragma once

#include "connectors/iceberg/open_tables.hpp"
#include "lake/condition.hpp"
#include "lake/table_writing.hpp"

namespace rowhaul::iceberg {

/// One table's incoming rows, in files that no snapshot has yet.
struct Staged {
    /// In the order of their rows, if that counts.
    std::vector<DataFile> files;
    /// The positions of the source's rows that are in none, ascending, if those are in order.
    std::vector<std::uint64_t> gaps;
};

/// Fails for a load that the table cannot take.
void check_plan(const TablePlan& plan, const Metadata* existing);

/// What asks the catalog for the plan's new table.
Json creation_for(const TablePlan& plan);
/// Puts the columns that the plan adds in the table's next commit.
void add_planned_columns(Metadata& table, const TablePlan& plan);

/// It refers to all its arguments.
lake::TableWriting staging_of(Run& run, TableRun& table, const WorkingTable& target,
                              Staged& staged);

/// Its columns compare as the source's do.
lake::Condition condition_on_written(const TablePlan& plan, std::string_view option,
                                     const std::string& sql);

}  // namespace rowhaul::iceberg
