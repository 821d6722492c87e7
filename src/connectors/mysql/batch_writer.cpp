#include <bit>

#include "base/format.hpp"
#include "base/units.hpp"
#include "connectors/mysql/pipeline.hpp"
#include "connectors/mysql/writer.hpp"
#include "data/codecs/calendar.hpp"
#include "data/text_form.hpp"

namespace rowhaul::mysql {
namespace {

/// One column's values for the next statement, in the arrays that the library binds.
class ColumnBuffer {
public:
    explicit ColumnBuffer(const Type& type) : type_(type), format_(formatter_for(type)) {}

    void add(const Values& values, std::size_t row) {
        const bool null = values.is_null(row);
        nulls_.push_back(null ? STMT_INDICATOR_NULL : STMT_INDICATOR_NONE);
        if (is_numeric()) return numbers_.push_back(null ? 0 : number(values, row));
        const std::size_t start = text_.size();
        if (!null) {
            type_.kind == Kind::instant ? format_timestamp(values.at<std::int64_t>(row), text_)
                                        : format_(type_, values, row, text_);
        }
        lengths_.push_back(text_.size() - start);
    }

    /// Call once all values are added.
    void seal() {
        text_.room(1);
        char* at = text_.data();
        for (const unsigned long length : lengths_)
            starts_.push_back(std::exchange(at, at + length));
    }

    MYSQL_BIND one(std::size_t row) {
        MYSQL_BIND bind = typed();
        bind.is_null = &nulls_[row];
        bind.buffer = is_numeric() ? static_cast<void*>(&numbers_[row]) : starts_[row];
        bind.length = is_numeric() ? nullptr : &lengths_[row];
        return bind;
    }

    MYSQL_BIND all() {
        MYSQL_BIND bind = typed();
        bind.u.indicator = nulls_.data();
        bind.buffer =
            is_numeric() ? static_cast<void*>(numbers_.data()) : static_cast<void*>(starts_.data());
        bind.length = is_numeric() ? nullptr : lengths_.data();
        return bind;
    }

    void clear() {
        nulls_.clear();
        numbers_.clear();
        lengths_.clear();
        starts_.clear();
        text_.clear();
    }

private:
    bool is_numeric() const {
        return is_float(type_) || type_.kind == Kind::integer || type_.kind == Kind::bits;
    }

    std::uint64_t number(const Values& values, std::size_t row) const {
        if (type_.kind == Kind::bits) return bits_as_number(values.bytes(row));
        if (type_.kind == Kind::float32)
            return std::bit_cast<std::uint64_t>(double{values.at<float>(row)});
        return values.at<std::uint64_t>(row);
    }

    MYSQL_BIND typed() const {
        MYSQL_BIND bind{};
        bind.buffer_type = is_float(type_)              ? MYSQL_TYPE_DOUBLE
                           : is_numeric()               ? MYSQL_TYPE_LONGLONG
                           : type_.kind == Kind::binary ? MYSQL_TYPE_LONG_BLOB
                                                        : MYSQL_TYPE_STRING;
        bind.is_unsigned = type_.kind == Kind::bits ? 1 : 0;
        return bind;
    }

    Type type_;
    Formatter format_;
    std::vector<char> nulls_;
    std::vector<std::uint64_t> numbers_;
    Bytes text_;
    std::vector<unsigned long> lengths_;
    std::vector<char*> starts_;
};

/// MariaDB takes arrays of parameters; MySQL takes a statement with many rows of them.
class BatchWriter : public Writer {
public:
    BatchWriter(Link& link, const Dialect& dialect, const Server& server,
                const Destination& destination)
        : link_(link),
          server_(server),
          columns_(destination.columns),
          insert_(formatted("INSERT INTO {} ({}) VALUES ", dialect.qualified(destination.table),
                            dialect.list(collect(columns_, &Column::name)))),
          max_rows_(server.mariadb ? destination.batch_rows
                                   : std::min(destination.batch_rows, 65'535 / columns_.size())),
          max_bytes_(std::min(server.max_packet - 64, 4 * mebibyte)),
          may_pipeline_(destination.is_revocable) {
        for (const Column& column : columns_) buffers_.emplace_back(column.type);
    }

    std::uint64_t write(std::span<const Batch> batches) override {
        check_row_sizes(batches, columns_, server_);
        const auto waiting = link_.wait();
        link_.restore_autocommit();
        if (may_pipeline_ && count_rows(batches) > max_rows_ && link_.in_transaction()) {
            Pipeline pipeline(link_);
            send_all(batches, &pipeline);
            if (const auto stored = pipeline.finish()) return *stored;
            may_pipeline_ = false;
        }
        return send_all(batches, nullptr);
    }

private:
    /// Without a pipeline, it returns the number of rows stored.
    std::uint64_t send_all(std::span<const Batch> batches, Pipeline* pipeline) {
        clear();
        std::uint64_t stored = 0;
        for (const Batch& batch : batches) {
            for (std::size_t row = 0; row < batch.rows; ++row) {
                const std::size_t bytes = row_bytes(batch, row);
                if (rows_ == max_rows_ || (rows_ > 0 && bytes_ + bytes > max_bytes_))
                    stored += send(pipeline);
                for (std::size_t column = 0; column < buffers_.size(); ++column)
                    buffers_[column].add(batch[column], row);
                bytes_ += bytes;
                ++rows_;
            }
        }
        return stored + (rows_ > 0 ? send(pipeline) : 0);
    }

    void clear() {
        rows_ = bytes_ = 0;
        for (ColumnBuffer& buffer : buffers_) buffer.clear();
    }

    MYSQL_STMT* statement_for(std::size_t rows) {
        if (std::exchange(prepared_rows_, 0) != rows) {
            const std::string row = "(" + join(Strings(columns_.size(), "?"), ",") + ")";
            statement_ = link_.prepare(insert_ + join(Strings(rows, row), ","));
        }
        prepared_rows_ = rows;
        return statement_.get();
    }

    std::uint64_t send(Pipeline* pipeline) {
        const std::size_t listed_rows = server_.mariadb ? 1 : rows_;
        if (pipeline != nullptr && listed_rows != prepared_rows_) pipeline->drain();
        if (pipeline == nullptr || !pipeline->is_spoilt()) {
            MYSQL_STMT* const statement = statement_for(listed_rows);
            bind(statement);
            pipeline != nullptr ? pipeline->send(statement)
                                : link_.check(statement, mysql_stmt_execute(statement));
        }
        clear();
        if (pipeline != nullptr) return 0;
        const std::uint64_t stored = mysql_stmt_affected_rows(statement_.get());
        link_.check_warnings();
        return stored;
    }

    void bind(MYSQL_STMT* statement) {
        for (ColumnBuffer& buffer : buffers_) buffer.seal();
        binds_.clear();
        if (server_.mariadb) {
            const auto count = static_cast<unsigned>(rows_);
            mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &count);
            for (ColumnBuffer& buffer : buffers_) binds_.push_back(buffer.all());
        } else {
            for (std::size_t row = 0; row < rows_; ++row) {
                for (ColumnBuffer& buffer : buffers_) binds_.push_back(buffer.one(row));
            }
        }
        link_.check(statement, mysql_stmt_bind_param(statement, binds_.data()));
    }

    Link& link_;
    const Server& server_;
    std::vector<Column> columns_;
    std::string insert_;
    std::size_t max_rows_;
    std::size_t max_bytes_;
    bool may_pipeline_;
    std::vector<ColumnBuffer> buffers_;
    std::vector<MYSQL_BIND> binds_;
    Prepared statement_;
    std::size_t prepared_rows_ = 0;
    std::size_t rows_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_batch_writer(Link& link, const Dialect& dialect, const Server& server,
                                          const Destination& destination) {
    return std::make_unique<BatchWriter>(link, dialect, server, destination);
}

}  // namespace rowhaul::mysql
