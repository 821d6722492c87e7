#include "connectors/postgres/writer.hpp"

#include "base/fail.hpp"
#include "base/large_values.hpp"
#include "base/units.hpp"
#include "connectors/postgres/column_arrays.hpp"
#include "connectors/postgres/row_encoder.hpp"
#include "connectors/postgres/types.hpp"

namespace rowhaul::postgres {
namespace {

using namespace std::string_view_literals;

std::string table_and_columns(const Dialect& dialect, const Destination& destination) {
    return formatted("{} ({})", dialect.qualified(destination.table),
                     dialect.list(collect(destination.columns, &Column::name)));
}

class CopyWriter : public Writer {
public:
    CopyWriter(Link& link, const Dialect& dialect, const Destination& destination)
        : link_(link),
          sql_(formatted("COPY {} FROM STDIN (FORMAT binary)",
                         table_and_columns(dialect, destination))),
          encoder_(types_of(destination.columns), destination.undecoded_columns) {}

    std::uint64_t write(std::span<const Batch> batches) override {
        const auto waiting = link_.wait();
        link_.run(sql_);
        buffer_.clear();
        buffer_.append("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv);
        try {
            for (const Batch& batch : batches) send_rows(batch);
        } catch (const Error& error) {
            if (!error.blames_a_row()) throw;
            PQputCopyEnd(link_.handle(), "refused");
            PQclear(PQgetResult(link_.handle()));
            link_.finish_statement();
            throw;
        }
        buffer_.put(std::int16_t{-1});
        flush();
        PQputCopyEnd(link_.handle(), nullptr);
        return link_.finish_statement();
    }

private:
    void send_rows(const Batch& batch) {
        constexpr std::size_t enough = 128 * kibibyte;
        const bool spares_copies =
            batch.memory() >= std::min(batch.rows * enough, large_value_bytes);
        const auto send_value = [&](std::string_view value) {
            flush();
            send(value);
        };
        for (std::size_t row = 0; row < batch.rows;) {
            spares_copies ? encoder_.encode_apart(batch, row++, buffer_, send_value)
                          : void(row = encoder_.encode(batch, row, buffer_, enough));
            if (buffer_.size() >= enough) flush();
        }
    }

    void flush() {
        send(buffer_.view());
        buffer_.clear();
    }

    /// In pieces, since libpq and the server each hold a copy of a whole message.
    void send(std::string_view rest) {
        while (!rest.empty()) {
            const auto piece = rest.substr(0, 256 * kibibyte);
            if (PQputCopyData(link_.handle(), piece.data(), static_cast<int>(piece.size())) != 1) {
                link_.finish_statement();
                throw link_.error_of(nullptr);
            }
            rest.remove_prefix(piece.size());
        }
    }

    Link& link_;
    std::string sql_;
    RowEncoder encoder_;
    Bytes buffer_;
};

class ArrayWriter : public Writer {
public:
    ArrayWriter(Link& link, const Dialect& dialect, const Destination& destination)
        : link_(link),
          batch_rows_(destination.batch_rows),
          arrays_(link, dialect, destination.table, destination.columns),
          sql_(dialect.insert_into(destination.table, collect(destination.columns, &Column::name)) +
               arrays_.query()) {}

    std::uint64_t write(std::span<const Batch> batches) override {
        Pipeline pipeline(link_);
        pipeline.prepare_unnamed(sql_, arrays_.parameter_types());
        arrays_.clear();
        try {
            for (const Batch& batch : batches) add(batch, pipeline);
            if (arrays_.rows() > 0) arrays_.send(pipeline, "");
        } catch (const Error& error) {
            if (error.blames_a_row()) pipeline.finish();
            throw;
        }
        std::uint64_t rows = 0;
        for (const Result& result : pipeline.finish()) rows += rows_written(result.get());
        return rows;
    }

private:
    void add(const Batch& batch, Pipeline& pipeline) {
        for (std::size_t first = 0; first < batch.rows;) {
            const std::size_t count = std::min(batch.rows - first, batch_rows_ - arrays_.rows());
            arrays_.add(batch, first, count);
            first += count;
            if (arrays_.rows() == batch_rows_ || arrays_.bytes() >= 2 * mebibyte)
                arrays_.send(pipeline, "");
        }
    }

    Link& link_;
    std::size_t batch_rows_;
    ColumnArrays arrays_;
    std::string sql_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination) {
    if (destination.bulk) return std::make_unique<CopyWriter>(link, dialect, destination);
    return std::make_unique<ArrayWriter>(link, dialect, destination);
}

}  // namespace rowhaul::postgres
