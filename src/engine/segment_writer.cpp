#include "engine/segment_writer.hpp"

#include "core/fail.hpp"

namespace rowhaul {

SegmentWriter::SegmentWriter(Run& run, TableRun& table, Connection& target)
    : run_(run), table_(table), target_(target) {
    const TablePlan& plan = table.plan;
    Destination destination{plan.first_stop(), plan.written, plan.bulk, plan.job.write_batch_rows,
                            plan.source.whole_rows ? plan.written.size() : 0};
    destination.is_revocable = plan.staging != Staging::none || plan.target.transactional;
    const Dialect& dialect = target.dialect();
    if (table.has_positions()) {
        destination.columns.push_back(
            {position_column, dialect.receiving_type(integer_type(64), dialect.position_type())});
    }
    writer_ = target.write(destination);
}

std::uint64_t SegmentWriter::write(const Segment& segment) {
    for (const Reject& refused : segment.refused) run_.reject(table_, refused);
    if (segment.batches.empty()) return 0;
    const TablePlan& plan = table_.plan;
    if (!plan.exists || plan.staging != Staging::none || plan.target.transactional)
        return write_or_reject(segment, segment.batches, 0);
    // Rows that cannot be taken back must not be tried twice.
    store(segment.batches);
    return count_rows(segment.batches);
}

std::uint64_t SegmentWriter::write_alone(const Segment& segment,
                                         const std::function<void()>& start_over) {
    if (has_met_bad_row_ || !segment.refused.empty() || segment.batches.empty())
        return write(segment);
    try {
        store(segment.batches);
        return count_rows(segment.batches);
    } catch (const Error& error) {
        if (!error.blames_a_row()) throw;
    }
    has_met_bad_row_ = true;
    start_over();
    return write(segment);
}

void SegmentWriter::store(std::span<const Batch> batches) {
    if (writer_->write(batches) != count_rows(batches))
        fail(ErrorKind::bad_row, "a trigger or rule of the table kept it out");
}

std::uint64_t SegmentWriter::write_or_reject(const Segment& segment, std::span<const Batch> batches,
                                             std::uint64_t offset) {
    const auto failure = try_step(target_, [&] { store(batches); });
    const std::uint64_t rows = count_rows(batches);
    if (!failure) return rows;
    if (!failure->blames_a_row()) throw Error(*failure);
    if (rows == 1) {
        const bool unplaced = failure->column().empty() && failure->kind() == ErrorKind::bad_row;
        reject(segment, batches[0], offset,
               unplaced
                   ? Error(failure->kind(), failure->what(), column_at_fault(batches[0], *failure))
                   : *failure);
        return 0;
    }
    std::vector<Batch> halves;
    if (batches.size() == 1) {
        halves = {batches[0].slice(0, rows / 2), batches[0].slice(rows / 2, rows - rows / 2)};
        batches = halves;
    }
    std::uint64_t stored = 0;
    for (const Batch& batch : batches) {
        stored += write_or_reject(segment, {&batch, 1}, offset);
        offset += batch.rows;
    }
    return stored;
}

std::string SegmentWriter::column_at_fault(const Batch& row, const Error& fault) {
    const auto& columns = table_.plan.written;
    Strings suspects;
    for (std::size_t i = 0; i < columns.size() && !table_.plan.source.whole_rows; ++i) {
        if (width_of(columns[i].type) != 0 || columns[i].type.kind == Kind::decimal ||
            row[i].is_null(0))
            continue;
        auto blank = std::make_shared<Values>(columns[i].type);
        columns[i].type.kind == Kind::text && !columns[i].nullable ? blank->push_bytes("")
                                                                   : blank->push_null();
        Batch probe = row;
        probe.columns[i] = std::move(blank);
        const auto outcome = try_step(target_, [&] {
            store({&probe, 1});
            fail("taken back");
        });
        if (std::string_view(outcome->what()) != fault.what()) suspects.push_back(columns[i].name);
    }
    return suspects.size() == 1 ? suspects[0] : "";
}

void SegmentWriter::reject(const Segment& segment, const Batch& row, std::uint64_t offset,
                           const Error& reason) {
    for (const std::uint64_t gap : segment.gaps) offset += gap <= offset ? 1 : 0;
    const TablePlan& plan = table_.plan;
    const Batch values = plan.source.whole_rows ? target_.dialect().unpack(row, plan.written) : row;
    run_.reject(table_, make_reject(plan, plan.written, values, 0,
                                    position_of(segment.chunk, segment.first + offset), reason));
}

}  // namespace rowhaul
