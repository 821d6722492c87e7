#include "old_calendar.hpp"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <optional>

namespace rowhaul::arrow_module {
namespace {

using arrow::Status;

/// In days since 1970.
constexpr std::int64_t first_gregorian_day = -141'427;
constexpr std::int64_t first_day_of_1900 = -25'567;
constexpr std::int64_t julian_march_of_year_0 = -719'470;

std::int64_t floor_divided(std::int64_t number, std::int64_t by) {
    return number / by - (number % by < 0 ? 1 : 0);
}

/// The Gregorian day of the same year, month and day. Nothing for a leap day that it lacks.
std::optional<std::int64_t> gregorian_namesake(std::int64_t day) {
    // Counting years from March puts the leap day last.
    const std::int64_t since_march = day - julian_march_of_year_0;
    const std::int64_t year = floor_divided(4 * since_march + 3, 1461);
    const std::int64_t in_year = since_march - floor_divided(1461 * year, 4);
    if (in_year == 365 && (year + 1) % 100 == 0 && (year + 1) % 400 != 0) return std::nullopt;
    return day + 2 - floor_divided(year, 100) + floor_divided(year, 400);
}

std::optional<std::string> spark_key(const parquet::FileMetaData& file, const std::string& name) {
    const auto& keys = file.key_value_metadata();
    const int place = keys ? keys->FindKey("org.apache.spark." + name) : -1;
    return place < 0 ? std::nullopt : std::optional(keys->value(place));
}

bool is_adjusted_to_utc(const parquet::LogicalType& type) {
    return type.is_timestamp() &&
           static_cast<const parquet::TimestampLogicalType&>(type).is_adjusted_to_utc();
}

}  // namespace

OldCalendar::OldCalendar(const parquet::FileMetaData& file, const std::vector<int>& leaves) {
    // Older versions knew no other way, and so left no mark.
    const std::string version = spark_key(file, "version").value_or("");
    const bool before_3 = version.starts_with("1.") || version.starts_with("2.");
    const bool dates = before_3 || spark_key(file, "legacyDateTime");
    const bool int96 = before_3 || version.starts_with("3.0.") || spark_key(file, "legacyINT96");
    for (const int leaf : leaves) {
        const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
        const parquet::LogicalType& type = *column.logical_type();
        is_old_.push_back(column.physical_type() == parquet::Type::INT96
                              ? int96
                              : dates && (type.is_date() || is_adjusted_to_utc(type)));
    }
    constexpr std::array names_of_utc{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"};
    is_in_utc_ = std::ranges::contains(names_of_utc, spark_key(file, "timeZone").value_or(""));
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> OldCalendar::corrected(
    std::shared_ptr<arrow::RecordBatch> batch) const {
    if (!batch || !std::ranges::contains(is_old_, true)) return batch;
    arrow::ArrayDataVector columns = batch->column_data();
    std::size_t leaf = 0;
    for (int i = 0; i < batch->num_columns(); ++i) {
        if (const Status status = correct(columns[i], leaf); !status.ok())
            return status.WithMessage("column ", batch->column_name(i), ": ", status.message());
    }
    return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

/// It changes copies, since batches may share their buffers.
Status OldCalendar::correct(std::shared_ptr<arrow::ArrayData>& data, std::size_t& leaf) const {
    data = data->Copy();
    for (auto& child : data->child_data) ARROW_RETURN_NOT_OK(correct(child, leaf));
    if (!data->child_data.empty() || !is_old_.at(leaf++) || data->length == 0) return Status::OK();
    if (data->type->id() == arrow::Type::DATE32) return correct_values<std::int32_t>(*data, 1);
    if (data->type->id() != arrow::Type::TIMESTAMP)
        return Status::Invalid("Spark's legacy calendar cannot be read as ",
                               data->type->ToString());
    constexpr std::array<std::int64_t, 4> per_second{1, 1000, 1'000'000, 1'000'000'000};
    const auto unit = static_cast<const arrow::TimestampType&>(*data->type).unit();
    return correct_values<std::int64_t>(*data, 86'400 * per_second.at(unit));
}

template <class T>
Status OldCalendar::correct_values(arrow::ArrayData& data, std::int64_t units_per_day) const {
    constexpr auto hint =
        "; have Spark write the file again with its rebase modes set to CORRECTED, or leave the "
        "column out with --columns";
    auto& buffer = data.buffers[1];
    ARROW_ASSIGN_OR_RAISE(buffer,
                          buffer->CopySlice(0, buffer->size(), arrow::system_memory_pool()));
    T* const values = data.GetMutableValues<T>(1);
    for (std::int64_t i = 0; i < data.length; ++i) {
        if (values[i] >= 0 || data.IsNull(i)) continue;
        const std::int64_t day = floor_divided(values[i], units_per_day);
        if (units_per_day > 1 && !is_in_utc_ && day < first_day_of_1900) {
            return Status::Invalid(
                "it has a time before 1900 in Spark's legacy calendar, whose meaning depends on "
                "the "
                "writer's time zone",
                hint);
        }
        if (day >= first_gregorian_day) continue;
        const auto meant = gregorian_namesake(day);
        if (!meant)
            return Status::Invalid("it has a 29 February that only the Julian calendar has", hint);
        values[i] += static_cast<T>((*meant - day) * units_per_day);
    }
    return Status::OK();
}

}  // namespace rowhaul::arrow_module
