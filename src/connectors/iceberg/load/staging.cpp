#include "connectors/iceberg/load/staging.hpp"

#include "connectors/iceberg/table/row_edits.hpp"
#include "connectors/iceberg/table/snapshot_writer.hpp"
#include "lake/condition.hpp"
#include "pipeline/changes/image_converter.hpp"

namespace rowhaul::iceberg {
namespace {

using Spec = std::vector<std::pair<std::string, lake::Transform>>;

Spec spec_asked(const TablePlan& plan) {
    return collect(lake::partitions_asked(plan), [&](const lake::PartitionField& field) {
        return std::pair(plan.written[field.column].name, field.transform);
    });
}

/// Which of two rows with one key counts depends on their order.
bool may_repeat_keys(const TablePlan& plan) {
    if (!plan.minds_key() || plan.keys_are_distinct) return false;
    const auto& read = plan.source.table.columns;
    Strings names;
    for (const std::string& name : plan.key) {
        if (plan.place_of(name) < read.size()) names.push_back(read[plan.place_of(name)].name);
    }
    return plan.reread || !plan.source_table.is_unique_on(names);
}

}  // namespace

lake::Condition condition_on_written(const TablePlan& plan, std::string_view option,
                                     const std::string& sql) {
    return in_context(plan.condition_context(option, sql), [&] {
        return lake::Condition(sql, plan.job.params, plan.written, plan.origins());
    });
}

void check_plan(const TablePlan& plan, const Metadata* existing) {
    if (existing != nullptr) require_format_2(*existing);
    // A transform's columns are not known yet.
    if (!plan.job.transform.empty() && !plan.reread) return;
    for (const std::string& check : plan.job.checks) condition_on_written(plan, "--check", check);
    if (!plan.job.replace_where.empty())
        condition_on_written(plan, "--replace-where", plan.job.replace_where);
    const Strings own_key = existing != nullptr ? existing->key() : Strings();
    const auto is_in_own_key = [&](const std::string& name) {
        return std::ranges::contains(own_key, name);
    };
    if (!own_key.empty() && plan.mode != Mode::replace &&
        !std::ranges::all_of(plan.key, is_in_own_key))
        fail(
            "matching rows by {} could give two of them one {}, which is its key; leave out --key, "
            "or load another table",
            join(plan.key, ", "), join(own_key, ", "));
    const Spec asked = spec_asked(plan);
    if (existing == nullptr || asked.empty()) return;
    Spec own;
    for (const SpecField& field : existing->specs.at(existing->spec_id)) {
        const auto transform = lake::Transform::named(field.transform);
        if (const Field* source = existing->find(field.source_id); source != nullptr && transform)
            own.emplace_back(source->column.name, *transform);
    }
    if (!std::ranges::is_permutation(own, asked))
        fail(
            "it is not partitioned as --partition-by says; leave that out to keep the table's "
            "partitions, or change those with a query engine");
}

Json creation_for(const TablePlan& plan) {
    return creation_of(plan.target, spec_asked(plan));
}

void add_planned_columns(Metadata& table, const TablePlan& plan) {
    if (plan.added.empty()) return;
    const auto key = collect(table.fields_named(table.key()), &Field::id);
    Fields fields = table.fields;
    for (const Column& column : plan.added) fields.push_back(table.new_field(column));
    table.change_schema(fields, key);
}

lake::TableWriting staging_of(Run& run, TableRun& table, const WorkingTable& target,
                              Staged& staged) {
    const TablePlan& plan = table.plan;
    const Metadata& metadata = target.metadata();
    lake::TableWriting writing{.keeps_order = may_repeat_keys(plan)};
    // Partitions would lose the order.
    writing.is_partitioned = !writing.keeps_order && !metadata.specs.at(metadata.spec_id).empty();
    writing.layout = [&, is_partitioned = writing.is_partitioned](std::size_t side_by_side) {
        return data_layout(target.storage(), metadata, written_fields(metadata, plan),
                           is_partitioned, side_by_side, [&](DataFile file) {
                               const std::scoped_lock lock(table.mutex);
                               staged.files.push_back(std::move(file));
                           });
    };
    std::optional<lake::Condition> replaced;
    if (!plan.job.replace_where.empty())
        replaced = condition_on_written(plan, "--replace-where", plan.job.replace_where);
    writing.screen = [&, replaced, keeps_order = writing.keeps_order](const Segment& segment) {
        std::vector<std::uint64_t> gaps = segment.gaps;
        std::vector<Batch> kept = segment.batches;
        std::uint64_t place = 0;
        auto gap = segment.gaps.begin();
        for (Batch& batch : replaced ? std::span(kept) : std::span<Batch>()) {
            const auto column_of = [&](const std::string& name) {
                return batch.columns[plan.place_of(name)];
            };
            const auto meeting =
                replaced->rows_meeting({collect(replaced->columns(), column_of), batch.rows});
            for (std::size_t row = 0; row < batch.rows; ++row, ++place) {
                for (; gap != segment.gaps.end() && *gap == place; ++gap) ++place;
                if (meeting.size() == batch.rows || std::ranges::binary_search(meeting, row))
                    continue;
                gaps.push_back(place);
                run.reject(table,
                           make_reject(plan, plan.written, batch, row,
                                       position_of(segment.chunk, segment.first + place),
                                       {ErrorKind::bad_row, "it does not meet --replace-where " +
                                                                plan.job.replace_where}));
            }
            if (meeting.size() < batch.rows) batch = batch.take(meeting);
        }
        std::ranges::sort(gaps);
        for (const std::uint64_t each : keeps_order ? gaps : std::vector<std::uint64_t>())
            staged.gaps.push_back(segment.first + each);
        return kept;
    };
    return writing;
}

}  // namespace rowhaul::iceberg
