#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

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
    ParquetWriter(std::shared_ptr<SinkStream> out, std::unique_ptr<parquet::arrow::FileWriter> file)
        : out_(std::move(out)), file_(std::move(file)) {}
    ~ParquetWriter() override { out_->discard_the_rest(); }

    Status write(const arrow::RecordBatch& batch) override {
        // A row group is in memory until it is complete.
        constexpr std::int64_t group_bytes = 64 << 20;
        if (buffered_ >= group_bytes) {
            ARROW_RETURN_NOT_OK(file_->NewBufferedRowGroup());
            buffered_ = 0;
        }
        buffered_ += arrow::util::TotalBufferSize(batch);
        return file_->WriteRecordBatch(batch);
    }
    Status finish() override { return file_->Close(); }

private:
    std::shared_ptr<SinkStream> out_;
    std::unique_ptr<parquet::arrow::FileWriter> file_;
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

std::shared_ptr<parquet::WriterProperties> parquet_properties() {
    return parquet::WriterProperties::Builder()
        .memory_pool(arrow::system_memory_pool())
        ->compression(parquet::Compression::SNAPPY)
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
        ->write_batch_size(8192)
        ->dictionary_pagesize_limit(128 << 10)
        ->build();
}

}  // namespace

Made<RowhaulFileWriter> open_writer(RowhaulContainer container,
                                    const std::shared_ptr<arrow::Schema>& schema,
                                    RowhaulSink sink) {
    auto out = std::make_shared<SinkStream>(sink);
    if (container == rowhaul_arrow_ipc) {
        ARROW_ASSIGN_OR_RAISE(auto ipc, arrow::ipc::MakeStreamWriter(out, schema));
        return std::make_unique<StreamWriter>(std::move(out), std::move(ipc));
    }
    // Only Arrow's own schema tells durations from integers, and wide decimals from strings.
    const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    ARROW_ASSIGN_OR_RAISE(
        auto file, parquet::arrow::FileWriter::Open(*schema, arrow::system_memory_pool(), out,
                                                    parquet_properties(), with_schema));
    return std::make_unique<ParquetWriter>(std::move(out), std::move(file));
}

}  // namespace rowhaul::arrow_module
