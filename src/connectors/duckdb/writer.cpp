#include "connectors/duckdb/writer.hpp"

#include "base/fail.hpp"
#include "connectors/duckdb/casts.hpp"
#include "connectors/duckdb/row_feed.hpp"

namespace rowhaul::duckdb {
namespace {

/// Half a surrogate pair is all that DuckDB refuses in valid JSON.
bool may_be_refused(const Type& type, const Values& values) {
    if (type.kind != Kind::json || type.wire == nested)
        return type.wire == parsed || type.wire == nested;
    return values.contents().contains("\\ud") || values.contents().contains("\\uD");
}

/// One INSERT takes all batches, straight from their memory.
class FeedWriter : public Writer {
public:
    FeedWriter(Link& link, Transaction& transaction, const Dialect& dialect,
               const Destination& destination)
        : link_(link),
          instance_(link.instance()),
          transaction_(transaction),
          columns_(destination.columns) {
        for (const Column& column : columns_) {
            const Type& type = column.type;
            const std::string value = formatted("c{}", items_.size());
            items_.push_back(type.wire == nested ? nested_cast(type.native, value)
                                                 : formatted("CAST({} AS {})", value, type.native));
            carried_.push_back(type.wire == parsed ? Type() : type);
            shapes_.push_back(type.wire == nested ? shape_of(type.native) : Shape());
        }
        insert_ =
            formatted("{}SELECT {} FROM ",
                      dialect.insert_into(destination.table, collect(columns_, &Column::name)),
                      join(items_, ", "));
        instance_->count_feeders(1);
    }
    FeedWriter(const FeedWriter&) = delete;
    ~FeedWriter() override { instance_->count_feeders(-1); }

    std::uint64_t write(std::span<const Batch> batches) override {
        const auto feed = std::make_shared<RowFeed>(
            carried_, collect(batches, [&](const Batch& batch) { return carried(batch); }));
        std::size_t bytes = 0;
        for (const Batch& batch : feed->batches) bytes += batch.memory();
        for (std::size_t i = 0; i < columns_.size(); ++i) require_castable(*feed, i);
        return transaction_.write(
            [&link = link_, feed, sql = insert_ + feed->sql()] { return link.execute({sql}); },
            bytes);
    }

private:
    Batch carried(Batch batch) const {
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const Type& type = columns_[i].type;
            if (type.wire == nested || type.kind == Kind::other ||
                width_of(type) != width_of(carried_[i]))
                batch.columns[i] = as_text(i, batch[i]);
        }
        return batch;
    }

    std::shared_ptr<const Values> as_text(std::size_t place, const Values& values) const {
        const Type& type = columns_[place].type;
        auto texts = std::make_shared<Values>(Type());
        for (std::size_t row = 0; row < values.size(); ++row) {
            if (values.is_null(row)) {
                texts->push_null();
                continue;
            }
            const std::string text = text_form(type, values, row);
            const ValueError error = type.wire == nested
                                         ? nested_text(shapes_[place], text, texts->open_value())
                                         : check_castable(type, text);
            if (error != nullptr) refuse(place, error);
            type.wire == nested ? texts->end_value() : texts->push_bytes(text);
        }
        return texts;
    }

    /// A cast that failed in the INSERT would undo the whole transaction.
    void require_castable(const RowFeed& feed, std::size_t place) {
        const auto is_doubtful = [&](const Batch& batch) {
            return may_be_refused(columns_[place].type, batch[place]);
        };
        if (std::ranges::none_of(feed.batches, is_doubtful)) return;
        // DuckDB 1.5 can run out of memory on a TRY whose result is a list.
        const std::string sql = formatted("SELECT 1 FROM {} WHERE TRY({} IS NULL) IS NULL LIMIT 1",
                                          feed.sql(), items_[place]);
        Rows refused;
        transaction_.run([&] { refused = link_.query({sql}); });
        if (!refused.empty()) refuse(place, "it is no value of the type");
    }

    [[noreturn]] void refuse(std::size_t place, ValueError reason) const {
        const Column& column = columns_[place];
        throw Error(ErrorKind::bad_row,
                    formatted("it does not fit {}: {}", column.type.native, reason), column.name);
    }

    Link& link_;
    std::shared_ptr<Instance> instance_;
    Transaction& transaction_;
    std::vector<Column> columns_;
    std::vector<Type> carried_;
    std::vector<Shape> shapes_;
    Strings items_;
    std::string insert_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(Link& link, Transaction& transaction, const Dialect& dialect,
                                    const Destination& destination) {
    return std::make_unique<FeedWriter>(link, transaction, dialect, destination);
}

}  // namespace rowhaul::duckdb
