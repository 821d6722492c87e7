#include "plan/new_types.hpp"

#include "plan/columns.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

/// What SQLite's values suggest, with room for those yet to come.
Type with_room(Type type) {
    if (type.kind == Kind::text || type.kind == Kind::binary || type.kind == Kind::json)
        return {.kind = type.kind, .nul = true};
    return type;
}

}  // namespace

bool TypeChooser::is_first_part() const {
    return !job_.cursor.empty() || job_.new_files || !job_.replace_where.empty() ||
           (job_.mode == Mode::history && !input_.options.expects_more_rows);
}

bool TypeChooser::needs_room() const {
    return is_first_part() ||
           (input_.options.expects_more_rows && policy_of(job_, table_) == SchemaPolicy::stop);
}

const Profile* TypeChooser::profile_of(const Column& column) {
    if (needs_room() && !expects_parts() && column.type.kind != Kind::dynamic) return nullptr;
    if (const auto constant = table_.mapping.constants.find(column.name);
        constant != table_.mapping.constants.end()) {
        constant_ = {};
        // Else it was found to fit the declaration of the column that it replaces.
        if (column.type.kind == Kind::dynamic) return &constant_;
        const Type& own =
            std::ranges::find(table_.mapping.columns, column.name, &Column::name)->type;
        constant_.add(column.type, *make_constant(own, constant->second, column).value);
        return &constant_;
    }
    const std::string& name = table_.mapping.source_of(column.name);
    const auto found = table_.profiles.find(name);
    if (found != table_.profiles.end()) return &found->second;
    undecided_.push_back({name});
    undecided_.back().type = input_.source.portable_type(column.type);
    return nullptr;
}

bool TypeChooser::wants_profile(const Type& type, bool is_in_key) const {
    // Applications take their ids for integers. A plain copy does not read them twice for that.
    const bool may_be_id = type.flavour == Flavour::unsigned64 && is_in_key && !is_same_family() &&
                           (input_.options.carries_behaviour || input_.options.expects_more_rows);
    return may_be_id || input_.target.wants_profile(type, is_in_key);
}

Type TypeChooser::for_all_parts(const Column& column, Type type) {
    if (type.kind == Kind::decimal && type.precision == 0 && wants_profile(type, false)) {
        if (const Profile* profile = profile_of(column)) type = profile->narrowed(type);
    }
    if (type.flavour != Flavour::unbounded) return type;
    type = widest_decimal(type, packed_decimal_digits, 20);
    type.flavour = Flavour::unbounded;
    return type;
}

Type TypeChooser::values_of(const Column& column, bool is_in_key) {
    Type type = input_.source.portable_type(column.type);
    if (table_.blank_labels.contains(column.name)) type.labels.insert(type.labels.begin(), "");
    if (type.kind == Kind::dynamic) {
        const Profile* profile = profile_of(column);
        type = (profile != nullptr ? *profile : Profile()).narrowed(type);
        if (will_grow()) type = with_room(type);
    } else if (expects_parts()) {
        type = for_all_parts(column, type);
    } else if (wants_profile(type, is_in_key)) {
        if (const Profile* profile = profile_of(column)) type = profile->narrowed(type);
    }
    return named(type, "");
}

bool TypeChooser::takes_own_values(const Column& column) {
    if (column.type.kind != Kind::json || !column.generation.empty()) return true;
    const JsonTraits taken = input_.target.receiving_type(column.type, column.type).json;
    if (column.type.json.within(taken)) return true;
    const Profile* profile = profile_of(column);
    return profile == nullptr || profile->narrowed(column.type).json.within(taken);
}

bool TypeChooser::is_array_without_null(const Column& from) {
    if (input_.target.can.has_null_arrays || !from.nullable || will_grow() || expects_parts())
        return false;
    const Type type = input_.source.portable_type(from.type);
    if (type.flavour != Flavour::composite || !type.element) return false;
    const Profile* profile = profile_of(from);
    return profile != nullptr && !profile->has_nulls();
}

void TypeChooser::allow_for_zero_dates(const Column& from, Column& column) {
    if (column.nullable || !from.type.irregular_dates || is_same_family()) return;
    const bool zero_default = from.default_value.text.starts_with("0000-00-00");
    if (zero_default || needs_room()) {
        column.nullable = true;
    } else if (input_.target.can.late_not_null) {
        column.nullable_while_loading = true;
    } else if (const Profile* profile = profile_of(from)) {
        column.nullable = profile->has_zero_dates();
    }
}

}  // namespace rowhaul
