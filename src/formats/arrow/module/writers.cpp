#include <arrow/extension/uuid.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "module.hpp"

namespace rowhaul::arrow_module {
namespace {

using arrow::Status;

class SinkStream : public arrow::io::OutputStream {
public:
    explicit SinkStream(RowhaulSink sink) : sink_(sink) {}

    /// Arrow's writers end their files when they are destroyed, which would make a part look whole.
    void discard_the_rest() { discards_ = true; }

    Status Write(const void* data, std::int64_t size) override {
        position_ += size;
        const bool taken =
            discards_ || sink_.write(sink_.context, static_cast<const char*>(data), size);
        return taken ? Status::OK() : Status::IOError("the output failed");
    }
    void describe(const parquet::ColumnChunkMetaData& chunk, int id) const {
        const auto found = chunk.is_stats_set() ? chunk.statistics() : nullptr;
        const bool has_bounds = found && found->HasMinMax();
        const std::string low = has_bounds ? found->EncodeMin() : "";
        const std::string high = has_bounds ? found->EncodeMax() : "";
        const RowhaulStatistics statistics{
            id,
            chunk.total_compressed_size(),
            chunk.num_values(),
            found && found->HasNullCount() ? found->null_count() : -1,
            {has_bounds ? low.data() : nullptr, has_bounds ? high.data() : nullptr},
            {low.size(), high.size()}};
        sink_.describe(sink_.context, &statistics);
    }
    arrow::Result<std::int64_t> Tell() const override { return position_; }
    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }

private:
    RowhaulSink sink_;
    std::int64_t position_ = 0;
    bool discards_ = false;
};

class ParquetWriter : public RowhaulFileWriter {
public:
    ParquetWriter(std::shared_ptr<SinkStream> out, std::unique_ptr<parquet::arrow::FileWriter> file,
                  std::int64_t group_bytes)
        : out_(std::move(out)), file_(std::move(file)), group_bytes_(group_bytes) {}
    ~ParquetWriter() override { out_->discard_the_rest(); }

    Status write(const arrow::RecordBatch& batch) override {
        // A row group is in memory until it is complete.
        if (buffered_ >= group_bytes_) {
            ARROW_RETURN_NOT_OK(file_->NewBufferedRowGroup());
            buffered_ = 0;
        }
        buffered_ += arrow::util::TotalBufferSize(batch);
        return file_->WriteRecordBatch(batch);
    }
    Status finish() override {
        ARROW_RETURN_NOT_OK(file_->Close());
        const auto metadata = file_->metadata();
        for (int number = 0; number < metadata->num_row_groups(); ++number) {
            const auto group = metadata->RowGroup(number);
            for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
                const int id = metadata->schema()->Column(leaf)->schema_node()->field_id();
                if (id >= 0) out_->describe(*group->ColumnChunk(leaf), id);
            }
        }
        return Status::OK();
    }

private:
    std::shared_ptr<SinkStream> out_;
    std::unique_ptr<parquet::arrow::FileWriter> file_;
    std::int64_t group_bytes_;
    std::int64_t buffered_ = 0;
};

class StreamWriter : public RowhaulFileWriter {
public:
    StreamWriter(std::shared_ptr<SinkStream> out,
                 std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc)
        : out_(std::move(out)), ipc_(std::move(ipc)) {}
    ~StreamWriter() override { out_->discard_the_rest(); }

    Status write(const arrow::RecordBatch& batch) override { return ipc_->WriteRecordBatch(batch); }
    Status finish() override { return ipc_->Close(); }

private:
    std::shared_ptr<SinkStream> out_;
    std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
};

std::shared_ptr<parquet::WriterProperties> parquet_properties(const arrow::Schema& schema,
                                                              bool is_for_table) {
    parquet::WriterProperties::Builder builder;
    // Iceberg's Java library orders UUIDs by signed halves, and would pass over rows by their
    // bounds.
    for (const auto& field : schema.fields()) {
        if (is_for_table && field->type()->Equals(arrow::extension::uuid()))
            builder.disable_statistics(field->name());
    }
    return builder.memory_pool(arrow::system_memory_pool())
        ->compression(parquet::Compression::ZSTD)
        ->compression_level(1)
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
        ->write_batch_size(8192)
        ->dictionary_pagesize_limit(128 << 10)
        ->build();
}

}  // namespace

Made<RowhaulFileWriter> open_writer(const RowhaulWriteRequest& request,
                                    const std::shared_ptr<arrow::Schema>& schema,
                                    RowhaulSink sink) {
    auto out = std::make_shared<SinkStream>(sink);
    if (request.container == rowhaul_arrow_ipc) {
        ARROW_ASSIGN_OR_RAISE(auto ipc, arrow::ipc::MakeStreamWriter(out, schema));
        return std::make_unique<StreamWriter>(std::move(out), std::move(ipc));
    }
    // Only Arrow's own schema tells durations from integers, and wide decimals from strings.
    parquet::ArrowWriterProperties::Builder converting;
    if (!request.is_for_table) converting.store_schema();
    ARROW_ASSIGN_OR_RAISE(
        auto file, parquet::arrow::FileWriter::Open(
                       *schema, arrow::system_memory_pool(), out,
                       parquet_properties(*schema, request.is_for_table), converting.build()));
    return std::make_unique<ParquetWriter>(std::move(out), std::move(file), request.group_bytes);
}

}  // namespace rowhaul::arrow_module
