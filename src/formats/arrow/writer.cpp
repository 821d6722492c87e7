#include "formats/arrow/writer.hpp"

#include "data/arrow/to_arrow.hpp"
#include "formats/arrow/array_writer.hpp"

namespace rowhaul::columnar {
namespace {

class ModuleEncoder : public Encoder {
public:
    ModuleEncoder(RowhaulContainer container, std::span<const Column> columns, ByteSink sink)
        : columns_(columns.begin(), columns.end()),
          writer_(container, bridge::export_schema(columns_), std::move(sink)) {}

    void write(const Batch& batch) override {
        writer_.write(bridge::export_batch(columns_, batch));
    }
    void finish() override { writer_.finish(); }

private:
    std::vector<Column> columns_;
    ArrayWriter writer_;
};

class ModuleFormat : public Format {
public:
    explicit ModuleFormat(RowhaulContainer container) : container_(container) {}

    bool wants_profile(const Type& type) const override {
        return bridge::gains_from_profile(as_taken(type));
    }
    Type column_type(const Type& from) const override { return bridge::arrow_type(as_taken(from)); }
    std::unique_ptr<Encoder> open(std::span<const Column> columns, ByteSink sink) const override {
        return std::make_unique<ModuleEncoder>(container_, columns, std::move(sink));
    }

private:
    /// A stream may have no profile to rule out 24:00:00. It refuses that one time of day, rather
    /// than make durations of them all.
    Type as_taken(Type type) const {
        if (container_ == rowhaul_arrow_ipc && type.kind == Kind::time &&
            type.max == micros_per_day)
            --type.max;
        return type;
    }

    RowhaulContainer container_;
};

}  // namespace

std::unique_ptr<Format> parquet_format() {
    return std::make_unique<ModuleFormat>(rowhaul_parquet);
}

std::unique_ptr<Format> arrow_stream_format() {
    return std::make_unique<ModuleFormat>(rowhaul_arrow_ipc);
}

}  // namespace rowhaul::columnar
