#include "plan/widener.hpp"

#include "base/fail.hpp"
#include "data/convert.hpp"
#include "data/widening.hpp"
#include "plan/casts.hpp"
#include "plan/drift.hpp"
#include "plan/new_table.hpp"
#include "plan/redesign.hpp"

namespace rowhaul {
namespace {

bool is_blank_label(const Type& type, const Values* value) {
    return type.may_be_blank && value != nullptr && !value->is_null(0) && value->bytes(0).empty() &&
           !std::ranges::contains(type.labels, "");
}

bool takes_value(const Type& read, const Type& written, bool nullable, const Values& value) {
    if (!convertible(read, written)) return false;
    auto row = std::make_shared<Values>(value.width());
    row->push_from(value, 0);
    std::vector<Refusal> refusals;
    ColumnConverter(read, written, nullable).convert(row, 0, refusals);
    return refusals.empty();
}

/// Where decimals have at most 38 or 76 digits, only text holds both an unbounded column's values
/// so far and one with more digits on either side of the point.
bool has_no_wider_decimal(const Type& read, const Type& actual, const Type& designed,
                          const Values& value) {
    return read.kind == Kind::decimal && read.precision == 0 && !value.is_null(0) &&
           actual.kind == Kind::decimal && designed.kind == Kind::decimal &&
           (designed.precision == packed_decimal_digits ||
            designed.precision == 2 * packed_decimal_digits) &&
           (!covers(designed, actual) || !takes_value(read, designed, true, value));
}

}  // namespace

Widener::Widener(std::shared_ptr<const PlanInput> input, const TableInput& table)
    : input_(std::move(input)), table_(&table) {}

Column Widener::widest(const TablePlan& plan, std::size_t place, const Values* value) const {
    const Column& read = plan.source.table.columns[place];
    const std::string& name = plan.written[place].name;
    const auto column_of = [&](const Table& design) {
        const auto found = match_name(name, collect(design.columns, &Column::name));
        return found ? design.columns[*found] : *plan.target.find(name);
    };
    const bool is_blank = is_blank_label(read.type, value);
    if (!is_blank && (read.type.kind != Kind::dynamic || value == nullptr)) {
        std::call_once(design_->is_made,
                       [&] { design_->table = widest_design(plan.job, *input_, *table_); });
        Column designed = column_of(design_->table);
        if (value == nullptr ||
            !has_no_wider_decimal(read.type, plan.written[place].type, designed.type, *value))
            return designed;
        TableInput table = *table_;
        for (Column& column : table.mapping.columns) {
            if (table.mapping.source_of(column.name) == read.name)
                column.type = {.kind = Kind::text};
        }
        return column_of(widest_design(plan.job, *input_, std::move(table)));
    }
    TableInput table = *table_;
    is_blank ? void(table.blank_labels.insert(read.name))
             : table.profiles[read.name].add(read.type, *value);
    return column_of(widest_design(plan.job, *input_, std::move(table)));
}

std::optional<Widening> Widener::operator()(const TablePlan& plan, std::size_t place,
                                            const Values* value) const {
    if (place >= plan.source.table.columns.size() || input_->target.can.is_write_only)
        return std::nullopt;
    const Column& read = plan.source.table.columns[place];
    if (!plan.exists) {
        if (!is_blank_label(read.type, value) || table_->blank_labels.contains(read.name))
            return std::nullopt;
        return Widening{plan.target.name, {.name = read.name}};
    }
    const bool follows = policy_of(plan.job, *table_) != SchemaPolicy::stop;
    const Column* actual = table_->target->find(plan.written[place].name);
    if (actual == nullptr || (!follows && !has_declared_types(plan.job, *table_)))
        return std::nullopt;
    const Column designed = widest(plan, place, value);
    const Column* declared = table_->source.find(read.name);
    const Type type =
        input_->source.portable_type(declared != nullptr ? declared->type : read.type);

    Column wanted = *actual;
    // The log may hold a NULL from a time when the column took one.
    wanted.nullable |=
        !std::ranges::contains(plan.key, actual->name) &&
        (value == nullptr    ? designed.nullable
         : value->is_null(0) ? follows || designed.nullable
                             : (follows || designed.nullable) && type.irregular_dates);
    const Type held = held_by(*input_, type, *actual);
    const Type offered = held_by(*input_, type, designed);
    const bool may_retype =
        cast_for(*input_, *table_, read) == nullptr && (value == nullptr || !value->is_null(0)) &&
        (are_akin(held, offered) || (follows && table_->is_replica && are_akin(held, type)));
    if (may_retype && covers(offered, held) && !covers(held, offered))
        wanted = retyped(wanted, designed);
    if (wanted.nullable == actual->nullable && covers(held, held_by(*input_, type, wanted)))
        return std::nullopt;
    if (value != nullptr &&
        !takes_value(read.type, held_by(*input_, type, wanted), wanted.nullable, *value))
        return std::nullopt;

    const Drift::Step step{{Alteration::Form::change_column, actual->name, wanted}};
    if (follows) return Widening{plan.target.name, step.change};
    return Widening{plan.target.name, step.change,
                    formatted("the column is {}{} in the source and {}{} in the target; {}",
                              type.native, designed.nullable ? "" : " NOT NULL",
                              actual->type.native, actual->nullable ? "" : " NOT NULL",
                              statements_to_run(*input_, *table_->target, {&step, 1}))};
}

}  // namespace rowhaul
