#include "connectors/postgres/writer.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/postgres/row_encoder.hpp"
#include "connectors/postgres/types.hpp"

namespace rowhaul::postgres {
namespace {

using namespace std::string_view_literals;

std::string table_and_columns(const Dialect& dialect, const Destination& destination) {
    return formatted("{} ({})", dialect.qualified(destination.table),
                     dialect.list(collect(destination.columns, &Column::name)));
}

void put_value(Encoder encode, const Type& type, const Values& values, std::size_t row,
               Bytes& out) {
    values.is_null(row) ? out.put(std::int32_t{-1}) : encode(type, values, row, out);
}

class CopyWriter : public Writer {
public:
    CopyWriter(Link& link, const Dialect& dialect, const Destination& destination)
        : link_(link),
          sql_(formatted("COPY {} FROM STDIN (FORMAT binary)",
                         table_and_columns(dialect, destination))),
          encoder_(types_of(destination.columns), destination.undecoded_columns),
          ready_fields_(destination.undecoded_columns == destination.columns.size()
                            ? destination.undecoded_columns
                            : 0) {}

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
        const bool spares_copy = ready_fields_ > 0 && batch.memory() >= batch.rows * enough;
        for (std::size_t row = 0; row < batch.rows;) {
            if (spares_copy) {
                buffer_.put_big_endian(ready_fields_);
                flush();
                send(batch[0].bytes(row++));
                continue;
            }
            row = encoder_.encode(batch, row, buffer_, enough);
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
    /// The number of fields, if whole rows come undecoded.
    std::int16_t ready_fields_;
    Bytes buffer_;
};

/// Sends each column as one binary array, which the server unnests. Statements are pipelined.
class ArrayWriter : public Writer {
public:
    ArrayWriter(Link& link, const Dialect& dialect, const Destination& destination)
        : link_(link),
          batch_rows_(destination.batch_rows),
          types_(types_of(destination.columns)),
          encoders_(collect(types_, encoder_for)),
          arrays_(types_.size()) {
        std::map<std::string, std::string> natives;
        for (const Row& row :
             link.query("SELECT attname, format_type(atttypid, -1) FROM pg_attribute "
                        "WHERE attrelid = $1::regclass",
                        {dialect.qualified(destination.table)})) {
            natives[row.text(0)] = row.text(1);
        }
        Strings items;
        for (const Column& column : destination.columns) {
            const Type& type = column.type;
            const bool as_text =
                type.kind == Kind::other || type.kind == Kind::array || type.wire == text;
            elements_.push_back(as_text ? text : type.wire);
            // The cast names no length: with one it would cut values where an assignment refuses.
            items.push_back(formatted("unnest(${}){}{}", items.size() + 1,
                                      is_money_array(type) ? "::numeric[]" : "",
                                      as_text ? "::" + natives[column.name] : ""));
        }
        sql_ = formatted("INSERT INTO {} OVERRIDING SYSTEM VALUE SELECT {}",
                         table_and_columns(dialect, destination), join(items, ", "));
        std::map<Oid, Oid> array_of;
        for (const Row& row : link.query("SELECT oid, typarray FROM pg_type WHERE oid <= $1",
                                         {std::to_string(jsonb)})) {
            array_of[row.integer(0)] = row.integer(1);
        }
        parameter_types_ = collect(elements_, [&](Oid element) { return array_of[element]; });
    }

    std::uint64_t write(std::span<const Batch> batches) override {
        const auto waiting = link_.wait();
        link_.begin_statement();
        link_.checked(PQprepare(link_.handle(), "", sql_.c_str(), static_cast<int>(types_.size()),
                                parameter_types_.data()));
        link_.check_sent(PQenterPipelineMode(link_.handle()));
        try {
            start_arrays();
            for (const Batch& batch : batches) add(batch);
            if (rows_ > 0) send();
        } catch (const Error& error) {
            if (error.blames_a_row()) collect_results();
            throw;
        }
        return collect_results();
    }

private:
    static constexpr std::size_t count_offset = 12;

    void start_arrays() {
        rows_ = 0;
        for (std::size_t column = 0; column < arrays_.size(); ++column) {
            arrays_[column].clear();
            // Dimensions, flags, element type, count and lower bound.
            for (const Oid word : {1U, 0U, elements_[column], 0U, 1U})
                arrays_[column].put_big_endian(word);
        }
    }

    void add(const Batch& batch) {
        for (std::size_t first = 0; first < batch.rows;) {
            const std::size_t count = std::min(batch.rows - first, batch_rows_ - rows_);
            std::size_t bytes = 0;
            for (std::size_t column = 0; column < arrays_.size(); ++column) {
                for (std::size_t row = first; row < first + count; ++row) {
                    put_value(encoders_[column], types_[column], batch[column], row,
                              arrays_[column]);
                }
                bytes += arrays_[column].size();
            }
            first += count;
            rows_ += count;
            if (rows_ == batch_rows_ || bytes >= 2 * mebibyte) send();
        }
    }

    void send() {
        for (Bytes& array : arrays_) {
            store(array.data() + count_offset, std::byteswap(static_cast<std::int32_t>(rows_)));
        }
        const auto values = collect(arrays_, [](const Bytes& array) { return array.data(); });
        const auto lengths =
            collect(arrays_, [](const Bytes& array) { return static_cast<int>(array.size()); });
        const std::vector<int> binary(arrays_.size(), 1);
        link_.check_sent(PQsendQueryPrepared(link_.handle(), "", static_cast<int>(arrays_.size()),
                                             values.data(), lengths.data(), binary.data(), 0));
        ++pending_;
        start_arrays();
    }

    std::uint64_t collect_results() {
        link_.check_sent(PQpipelineSync(link_.handle()));
        std::uint64_t rows = 0;
        std::optional<Error> failure;
        for (; pending_ > 0; --pending_) {
            try {
                rows += link_.finish_statement();
            } catch (const Error& error) {
                if (PQstatus(link_.handle()) == CONNECTION_BAD) throw;
                if (!failure) failure = error;
            }
        }
        link_.checked(PQgetResult(link_.handle()));
        link_.check_sent(PQexitPipelineMode(link_.handle()));
        if (failure) throw Error(*failure);
        link_.end_statement();
        return rows;
    }

    Link& link_;
    std::size_t batch_rows_;
    std::vector<Type> types_;
    std::vector<Encoder> encoders_;
    std::vector<Bytes> arrays_;
    std::vector<Oid> elements_;
    std::vector<Oid> parameter_types_;
    std::string sql_;
    std::size_t rows_ = 0;
    std::size_t pending_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination) {
    if (destination.bulk) return std::make_unique<CopyWriter>(link, dialect, destination);
    return std::make_unique<ArrayWriter>(link, dialect, destination);
}

}  // namespace rowhaul::postgres
