#include "pipeline/compare/comparison.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/source_parts.hpp"
#include "data/expressions/column_references.hpp"
#include "plan/columns.hpp"

namespace rowhaul {
namespace {

UInt128 hash_bytes(const void* data, std::size_t size) {
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    return UInt128{hash.high64} << 64 | hash.low64;
}

void add_column(const Column& column, const CanonicalForm& form, ComparedSide& side) {
    side.rows.printed.push_back(column);
    side.forms.push_back(form);
}

struct ComparedPair {
    Column from;
    Column to;
    /// The type in which the values are given to the target.
    Type written;
    const Constant* constant = nullptr;
};

/// The columns that are read, then those that the target generates, then the constants.
std::vector<ComparedPair> pairs_of(const PlanInput& input, const TablePlan& table) {
    std::vector<ComparedPair> pairs;
    const auto stored = table.stored_columns();
    const auto& selected = table.source.table.columns;
    const auto counts = [&](const std::string& name) {
        return std::ranges::contains(table.key, name) ||
               (!table.is_stamp(name) && name != table.target.end_column);
    };
    for (std::size_t i = 0; i < selected.size(); ++i) {
        if (counts(stored[i].name))
            pairs.push_back(
                {*table.source_table.find(selected[i].name), stored[i], table.written[i].type});
    }
    for (const auto& [source, target] : table.generated) {
        const Column& from = *table.source_table.find(source);
        const Column& to = *table.target.find(target);
        pairs.push_back(
            {from, to,
             input.target.receiving_type(type_to_read(input, from.type, &to.type), to.type)});
    }
    for (std::size_t i = selected.size(); i < stored.size(); ++i) {
        const Constant& constant = table.constants[i - selected.size()];
        if (counts(stored[i].name))
            pairs.push_back({{.type = constant.type}, stored[i], table.written[i].type, &constant});
    }
    return pairs;
}

}  // namespace

Comparison compare(const PlanInput& input, const TablePlan& table) {
    Comparison comparison{
        .source = {table.source},
        .target = {{.table = table.target, .parameters = table.source.parameters}}};
    comparison.source.rows.whole_rows = false;
    comparison.source.rows.table.columns.clear();
    comparison.target.rows.table.columns.clear();
    comparison.target.rows.origins = table.origins();

    bool same_types = input.same_engine();
    for (auto [from, to, written, constant] : pairs_of(input, table)) {
        same_types &= constant == nullptr;
        if (constant == nullptr) from.type = input.source.reading_type(from.type, to.type);
        const bool same_type = input.same_engine() && from.type.native == to.type.native &&
                               from.type.scale == to.type.scale;
        same_types &=
            same_type && from.type.base == to.type.base && from.type.collation == to.type.collation;
        // The same bytes may be other text there.
        same_types &= !from.type.may_be_malformed;
        if (!same_type &&
            (!input.same_engine() || to.type.kind == Kind::json || to.type.kind == Kind::array)) {
            from.type = input.source.portable_type(from.type);
            if (to.type.kind == Kind::array) to.type = input.target.portable_type(to.type);
        }
        // What the column is given tells more than what it could hold.
        const bool as_written = to.type.kind == Kind::dynamic || written.kind == Kind::time;
        const Type& held = as_written ? written : to.type;
        CanonicalForm form = CanonicalForm::of_source(from.type, held);
        form.assume_zone(written, to.name);
        if (constant != nullptr) {
            comparison.source.constants.push_back(constant->text);
            comparison.source.forms.push_back(form);
        } else {
            add_column(from, form, comparison.source);
        }
        add_column(to, CanonicalForm::of_target(from.type, held, to.type), comparison.target);
        comparison.columns.push_back(to.name);
    }
    const auto place_of = [&](const std::string& name) -> std::size_t {
        return std::ranges::find(comparison.columns, name) - comparison.columns.begin();
    };
    comparison.identity = comparison.key = collect(table.key, place_of);
    if (table.key.empty() && !table.generated.empty())
        comparison.identity =
            collect(collect(table.compared(table.written), &Column::name), place_of);
    comparison.has_same_types = same_types;
    return comparison;
}

std::string target_filter(const PlanInput& input, const TablePlan& table, const Source& target) {
    const std::string& replaced = table.job.replace_where;
    if (table.source.filter.empty()) return replaced;
    const auto* sql = target.part<FilterSource>();
    if (sql == nullptr) fail(ErrorKind::usage, "--where needs a target that runs SQL");

    const std::string filter = sql->translate({table.source.filter, input.source.can,
                                               collect(table.source.table.columns, &Column::name),
                                               collect(table.written, &Column::name)});
    return replaced.empty() ? filter : formatted("({}) AND ({})", filter, replaced);
}

RowHasher::RowHasher(const ComparedSide& side)
    : forms_(std::span(side.forms).first(side.forms.size() - side.constants.size())),
      columns_(forms_.size()) {
    for (const auto& constant : side.constants) {
        Values given(0);
        constant ? given.push_bytes(*constant) : given.push_null();
        const auto value = side.forms[columns_.size()].of(given, 0, scratch_);
        columns_.push_back(value ? hash_bytes(value->data(), value->size()) : 0);
    }
}

UInt128 RowHasher::hash(const Batch& batch, std::size_t row) {
    const std::size_t first = batch.columns.size() - forms_.size();
    for (std::size_t i = 0; i < forms_.size(); ++i) {
        const auto value = forms_[i].of(batch[first + i], row, scratch_);
        columns_[i] = value ? hash_bytes(value->data(), value->size()) : 0;
    }
    return hash_bytes(columns_.data(), columns_.size() * sizeof(UInt128));
}

UInt128 RowHasher::hash_of_columns(std::span<const std::size_t> places) const {
    std::array<UInt128, 2> chain{};
    for (const std::size_t place : places) {
        chain[1] = columns_[place];
        chain[0] = hash_bytes(chain.data(), sizeof chain);
    }
    return chain[0];
}

}  // namespace rowhaul
