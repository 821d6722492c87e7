#include "connectors/duckdb/link.hpp"

#include "connectors/duckdb/errors.hpp"
#include "connectors/duckdb/vectors.hpp"

namespace rowhaul::duckdb {

void Result::check() {
    if (const char* message = api().result_error(&result_)) throw error_from(message);
}

OwnedChunk Result::fetch() {
    OwnedChunk chunk(api().fetch_chunk(result_));
    if (!chunk) check();
    return chunk;
}

const std::shared_ptr<Instance>& Link::instance() {
    if (instance_) return instance_;
    auto opened = is_blank_ ? file_->open_blank(settings_) : file_->open(settings_, interrupted_);
    {
        const std::scoped_lock lock(mutex_);
        connection_ = opened->connect();
    }
    instance_ = std::move(opened);
    Result set;
    api().query(connection_.get(), "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'",
                &set.result_);
    set.check();
    return instance_;
}

void Link::leave_blank() {
    if (!std::exchange(is_blank_, false)) return;
    {
        const std::scoped_lock lock(mutex_);
        connection_.reset();
    }
    instance_.reset();
    instance();
}

std::unique_ptr<Result> Link::run(const BoundSql& bound, bool streams) {
    instance();
    if (interrupted_) fail(ErrorKind::cancelled, "interrupted");
    auto result = std::make_unique<Result>();
    if (bound.values.empty() && !streams) {
        api().query(connection_.get(), bound.sql.c_str(), &result->result_);
    } else {
        CStatement* statement = nullptr;
        const State prepared = api().prepare(connection_.get(), bound.sql.c_str(), &statement);
        result->statement_.reset(statement);
        if (prepared != State::success) throw error_from(api().prepare_error(statement));
        for (Count number = 0; const std::string& value : bound.values) {
            if (api().bind_varchar_length(statement, ++number, value.data(), value.size()) !=
                State::success)
                fail("DuckDB does not take the value of parameter {}", number);
        }
        (streams ? api().execute_prepared_streaming : api().execute_prepared)(statement,
                                                                              &result->result_);
    }
    result->check();
    if (result->result_.internal == nullptr) fail("DuckDB did not run the statement");
    return result;
}

std::uint64_t Link::execute(const BoundSql& bound) {
    return api().rows_changed(&run(bound, false)->result_);
}

Rows Link::query(const BoundSql& bound) {
    const auto result =
        run({formatted("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({}\n)", bound.sql), bound.values},
            false);
    Rows rows;
    while (const OwnedChunk chunk = result->fetch()) {
        const std::size_t first = rows.size();
        rows.resize(first + api().data_chunk_get_size(chunk.get()));
        for (Count column = 0; column < api().data_chunk_get_column_count(chunk.get()); ++column) {
            const Vector texts(chunk.get(), column);
            for (std::size_t row = 0; first + row < rows.size(); ++row) {
                auto& cell = rows[first + row].cells.emplace_back();
                if (!texts.is_null(row)) cell = texts.bytes(row);
            }
        }
    }
    return rows;
}

void Link::interrupt() noexcept {
    interrupted_ = true;
    const std::scoped_lock lock(mutex_);
    if (connection_) api().interrupt(connection_.get());
}

bool Link::has_made_room_after(const Error& error) {
    return is_out_of_memory(error) && instance_ && file_->raise_memory_limit(*instance_);
}

}  // namespace rowhaul::duckdb
