#include <bit>
#include <numeric>

#include "base/format.hpp"
#include "base/units.hpp"
#include "connectors/mysql/bound_rows.hpp"
#include "connectors/mysql/pipeline.hpp"
#include "connectors/mysql/writer.hpp"

namespace rowhaul::mysql {
namespace {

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
          may_pipeline_(destination.is_revocable),
          bound_(link, columns_) {}

    std::uint64_t write(std::span<const Batch> batches) override {
        check_row_sizes(batches, columns_, server_);
        const auto waiting = link_.wait();
        link_.restore_autocommit();
        if (may_pipeline_ && count_rows(batches) > max_rows_ && link_.in_transaction()) {
            Pipeline pipeline(link_);
            send_all(batches, &pipeline);
            if (const auto stored = pipeline.finish())
                return std::reduce(stored->begin(), stored->end());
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
                if (bound_.rows() == max_rows_ ||
                    (bound_.rows() > 0 && bytes_ + bytes > max_bytes_))
                    stored += send(pipeline);
                bound_.add(batch, row);
                bytes_ += bytes;
            }
        }
        return stored + (bound_.rows() > 0 ? send(pipeline) : 0);
    }

    void clear() {
        bytes_ = 0;
        bound_.clear();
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
        const std::size_t listed_rows = server_.mariadb ? 1 : bound_.rows();
        if (pipeline != nullptr && listed_rows != prepared_rows_) pipeline->drain();
        if (pipeline == nullptr || !pipeline->is_spoilt()) {
            MYSQL_STMT* const statement = statement_for(listed_rows);
            bound_.bind(statement);
            pipeline != nullptr ? pipeline->send(statement)
                                : link_.check(statement, mysql_stmt_execute(statement));
        }
        clear();
        if (pipeline != nullptr) return 0;
        const std::uint64_t stored = mysql_stmt_affected_rows(statement_.get());
        link_.check_warnings();
        return stored;
    }

    Link& link_;
    const Server& server_;
    std::vector<Column> columns_;
    std::string insert_;
    std::size_t max_rows_;
    std::size_t max_bytes_;
    bool may_pipeline_;
    BoundRows bound_;
    Prepared statement_;
    std::size_t prepared_rows_ = 0;

    std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_batch_writer(Link& link, const Dialect& dialect, const Server& server,
                                          const Destination& destination) {
    return std::make_unique<BatchWriter>(link, dialect, server, destination);
}

}  // namespace rowhaul::mysql
