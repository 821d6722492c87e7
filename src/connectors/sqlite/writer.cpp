#include "connectors/sqlite/writer.hpp"

#include <map>

#include "connectors/sqlite/storage.hpp"

namespace rowhaul::sqlite {
namespace {

/// Inserts by prepared statements of many rows each.
class InsertWriter : public Writer {
public:
    InsertWriter(Link& link, const Dialect& dialect, const Destination& destination)
        : link_(link),
          columns_(destination.columns),
          storers_(collect(types_of(columns_), storer_for)),
          insert_(dialect.insert_into(destination.table, collect(columns_, &Column::name)) +
                  "VALUES ") {
        // A statement whose program stays in the processor's cache is the fastest.
        constexpr std::size_t cached_parameters = 512;
        const std::size_t parameters =
            destination.bulk ? cached_parameters
                             : sqlite3_limit(link.handle(), SQLITE_LIMIT_VARIABLE_NUMBER, -1);
        max_rows_ = std::max<std::size_t>(parameters / columns_.size(), 1);
        if (!destination.bulk) max_rows_ = std::min(max_rows_, destination.batch_rows);
        scratch_.resize(max_rows_ * columns_.size());
    }

    std::uint64_t write(std::span<const Batch> batches) override {
        std::uint64_t stored = 0;
        for (const Batch& batch : batches) {
            for (std::size_t first = 0; first < batch.rows;) {
                const std::size_t left = batch.rows - first;
                // Powers of two keep the number of statements small.
                const std::size_t count = left >= max_rows_ ? max_rows_ : std::bit_floor(left);
                stored += insert(batch, first, count);
                first += count;
            }
        }
        return stored;
    }

private:
    std::uint64_t insert(const Batch& batch, std::size_t first, std::size_t count) {
        Prepared& statement = statements_[count];
        if (!statement) {
            const std::string row = "(" + join(Strings(columns_.size(), "?"), ",") + ")";
            statement = link_.prepare(insert_ + join(Strings(count, row), ","));
        }
        sqlite3_reset(statement.get());
        int number = 0;
        for (std::size_t row = first; row < first + count; ++row) {
            for (std::size_t column = 0; column < columns_.size(); ++column, ++number) {
                const Values& values = batch[column];
                bind(statement.get(), number + 1, column,
                     values.is_null(row)
                         ? Stored()
                         : storers_[column](columns_[column].type, values, row, scratch_[number]));
            }
        }
        link_.step(statement.get());
        return sqlite3_changes64(link_.handle());
    }

    void bind(sqlite3_stmt* statement, int number, std::size_t column, const Stored& value) const {
        // A null pointer would bind NULL.
        const char* data = value.bytes.empty() ? "" : value.bytes.data();
        int outcome = SQLITE_OK;
        switch (value.type) {
        case Stored::null: outcome = sqlite3_bind_null(statement, number); break;
        case Stored::integer:
            outcome = sqlite3_bind_int64(statement, number, value.as_integer);
            break;
        case Stored::real: outcome = sqlite3_bind_double(statement, number, value.as_real); break;
        case Stored::text:
            outcome = sqlite3_bind_text64(statement, number, data, value.bytes.size(),
                                          SQLITE_STATIC, SQLITE_UTF8);
            break;
        case Stored::blob:
            outcome =
                sqlite3_bind_blob64(statement, number, data, value.bytes.size(), SQLITE_STATIC);
            break;
        case Stored::refused:
            throw Error(ErrorKind::bad_row, std::string(value.bytes), columns_[column].name);
        }
        if (outcome != SQLITE_OK) link_.check(outcome);
    }

    Link& link_;
    std::vector<Column> columns_;
    std::vector<Storer> storers_;
    std::string insert_;
    std::size_t max_rows_;
    std::vector<Bytes> scratch_;
    std::map<std::size_t, Prepared> statements_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(Link& link, const Dialect& dialect,
                                    const Destination& destination) {
    return std::make_unique<InsertWriter>(link, dialect, destination);
}

}  // namespace rowhaul::sqlite
