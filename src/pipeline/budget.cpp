#include "pipeline/budget.hpp"

#include <sched.h>

#include "api/source_parts.hpp"
#include "base/units.hpp"

namespace rowhaul {
namespace {

std::size_t usual_jobs() {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return std::clamp(CPU_COUNT(&allowed), 2, 8);
}

}  // namespace

Budget::Budget(const JobSpec& job)
    : jobs(job.jobs > 0 ? job.jobs : usual_jobs()),
      memory(job.memory > 0 ? job.memory : 64 * mebibyte),
      fixed_chunk_rows_(job.chunk_rows) {
    segment_bytes = std::clamp(memory / (4 * jobs), 16 * kibibyte, 8 * mebibyte);
    batch = {job.read_batch_rows, std::min(segment_bytes / 2, mebibyte)};
}

Budget Budget::for_batches_of(std::uint64_t rows) const {
    Budget widened = *this;
    widened.least_chunk_rows_ = std::clamp(rows, least_chunk_rows_, 1'000'000UL);
    return widened;
}

Budget Budget::shared_among(std::size_t readers) const {
    Budget shared = *this;
    shared.jobs = readers;
    shared.usual_chunks_ = (usual_chunks_ / readers + 4) * readers;
    return shared;
}

std::uint64_t Budget::chunk_rows(const Table& table) const {
    if (fixed_chunk_rows_ > 0) return fixed_chunk_rows_;
    const std::uint64_t rows = table.estimated_rows.value_or(0);
    const std::uint64_t row_bytes = table.estimated_bytes / std::max(rows, 1UL) + 1;
    // Small enough to be seconds of work, and few enough to list.
    const std::uint64_t usual =
        std::min(std::clamp(rows / usual_chunks_, least_chunk_rows_, 1'000'000UL),
                 128 * mebibyte / row_bytes + 1);
    return std::max(usual, rows / 20'000);
}

Split split_rows(Source& source, const Table& table, const Scan& scan, const std::string& column,
                 const Budget& budget) {
    Splitter* splitter = source.part<Splitter>();
    if (splitter == nullptr || (column.empty() && !budget.is_large(table))) return {};
    return splitter->split(table, scan, {column, budget.chunk_rows(table), budget.jobs});
}

Split split_in_any_order(Source& source, const Table& table, const Scan& scan,
                         const std::string& column, const Budget& budget) {
    // Pages, unless a condition can use an index.
    Table stored = table;
    if (table.pages > 0 && !scan.is_filtered()) stored.primary_key.reset();
    return split_rows(source, stored, scan, column, budget);
}

}  // namespace rowhaul
