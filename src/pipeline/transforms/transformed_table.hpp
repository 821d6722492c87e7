#pragma once

#include "pipeline/script/script.hpp"
#include "plan/plan.hpp"

namespace rowhaul {

/// A table whose rows go through a script: what that is given, and what is known of what it
/// returns.
class TransformedTable {
public:
    /// `table` is as the source has it.
    TransformedTable(JobSpec job, const PlanInput& input, const TableInput& table);

    /// The plan for reading the script's input, given one for its output.
    TablePlan input_plan(TablePlan plan) const;
    /// Its columns and their other names.
    js::Surroundings surroundings() const;
    /// The plan's input with the script's rows in place of the source's. Null for no rows.
    TableInput input_of(const std::shared_ptr<const js::Output>& output) const;

private:
    const Column* in_target(const std::string& name) const;
    const Type* wanted_type(const Mapping& mapping, const Column& column) const;
    Mapping without_rows() const;
    void describe(const js::OutputColumn& output, const std::optional<Type>& new_type,
                  Column& column) const;

    JobSpec job_;
    const PlanInput& input_;
    /// Its mapping has the types in which the columns are read, and the constants last.
    TableInput given_;
};

}  // namespace rowhaul
