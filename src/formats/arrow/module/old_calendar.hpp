#pragma once

#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <parquet/metadata.h>

namespace rowhaul::arrow_module {

/// Spark's legacy files count days before 15 October 1582 by the Julian calendar, and times before
/// 1900 by the old offsets of the writer's zone. This gives the dates that their writer meant.
class OldCalendar {
public:
    /// `leaves` are the Parquet columns that the batches hold.
    OldCalendar(const parquet::FileMetaData& file, const std::vector<int>& leaves);

    /// A value that cannot be told exactly is an error.
    arrow::Result<std::shared_ptr<arrow::RecordBatch>> corrected(
        std::shared_ptr<arrow::RecordBatch> batch) const;

private:
    arrow::Status correct(std::shared_ptr<arrow::ArrayData>& data, std::size_t& leaf) const;
    template <class T>
    arrow::Status correct_values(arrow::ArrayData& data, std::int64_t units_per_day) const;

    /// For each leaf.
    std::vector<bool> is_old_;
    bool is_in_utc_ = false;
};

}  // namespace rowhaul::arrow_module
