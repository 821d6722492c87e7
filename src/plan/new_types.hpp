#pragma once

#include "plan/input.hpp"

namespace rowhaul {

/// Finds what the columns of a new table must be able to hold.
class TypeChooser {
public:
    /// The columns whose values must be profiled first are added to `undecided`.
    TypeChooser(const JobSpec& job, const PlanInput& input, const TableInput& table,
                std::vector<Column>& undecided)
        : job_(job), input_(input), table_(table), undecided_(undecided) {}

    /// The values that the new column must hold, with no native name.
    Type values_of(const Column& column, bool is_in_key);
    /// MySQL's JSON gives out numbers that it rounds when it takes them in again.
    bool takes_own_values(const Column& column);
    /// It is an array that the target could not hold if it took NULL, and it never has that.
    bool is_array_without_null(const Column& from);
    void allow_for_zero_dates(const Column& from, Column& column);

    bool will_grow() const { return is_first_part() || input_.options.expects_more_rows; }
    bool is_same_family() const { return input_.source.can.family == input_.target.can.family; }

private:
    bool is_first_part() const;
    /// Its types must hold whatever may come, since nothing will widen them.
    bool needs_room() const;
    /// A file is written whole, so no later part has to fit it.
    bool expects_parts() const { return table_.source.is_part && !input_.target.can.is_write_only; }
    /// Nothing until it is taken, and for a table that needs room.
    const Profile* profile_of(const Column& column);
    bool wants_profile(const Type& type, bool is_in_key) const;
    /// Values may move the point of an unbounded decimal, but they narrow nothing.
    Type for_all_parts(const Column& column, Type type);

    const JobSpec& job_;
    const PlanInput& input_;
    const TableInput& table_;
    std::vector<Column>& undecided_;
    Profile constant_;
};

}  // namespace rowhaul
