#include "connectors/clickhouse/reader.hpp"

#include "base/fail.hpp"
#include "connectors/clickhouse/format/native_reader.hpp"

namespace rowhaul::clickhouse {
namespace {

Shape wanted_shape(const Column& column) {
    Shape shape = shape_of(column);
    if (column.type.native.starts_with("AggregateFunction"))
        fail(
            "column {} holds the states of an aggregate, which only ClickHouse can read; merge "
            "them in a --query, or leave it out",
            column.name);
    if (shape.is_composite() && shape.any(&Shape::is_lossy))
        fail(
            "column {} is {}, whose inner values cannot be read exactly; convert it in a --query, "
            "or leave it out",
            column.name, column.type.native);
    if (shape.form == Shape::Form::fine_time && is_calendar(column.type)) shape.type = column.type;
    return shape;
}

class ResultReader : public Reader {
public:
    ResultReader(Link& link, const std::string& sql, std::span<const Column> columns,
                 BatchLimits limits)
        : blocks_(collect(columns, wanted_shape), [this] { return result_->next(); }),
          result_(link.read(sql)),
          limits_(limits) {}

    std::optional<Batch> next() override {
        while (given_ == block_.rows) {
            auto block = next_block();
            if (!block) return block;
            block_ = std::move(*block);
            given_ = 0;
            step_ =
                std::clamp(block_.rows * limits_.bytes / (block_.memory() + 1), 1UL, limits_.rows);
        }
        const std::size_t count = std::min(step_, block_.rows - given_);
        given_ += count;
        return count == block_.rows ? block_ : block_.slice(given_ - count, count);
    }

private:
    std::optional<Batch> next_block() {
        try {
            return blocks_.next();
        } catch (const BrokenBlock&) {
            result_->fail_broken();
        }
    }

    NativeReader blocks_;
    std::unique_ptr<Link::Result> result_;
    BatchLimits limits_;
    Batch block_;
    std::size_t given_ = 0;
    std::size_t step_ = 0;
};

}  // namespace

std::string wire_value(const Column& column, const std::string& value) {
    const Shape shape = shape_of(column);
    if (one_of(column.type.native.substr(0, 7), {"Dynamic", "Variant"}))
        return formatted(
            "if(startsWith(toString({1}Type({0})), 'DateTime'), "
            "JSONExtractString(toJSONString({0})), CAST({0} AS Nullable(String)))",
            value, column.type.native.starts_with("Dynamic") ? "dynamic" : "variant");
    const auto bare = [](const std::string& spelling) { return replace_all(spelling, "`", ""); };
    return bare(shape.wire) == bare(column.type.native)
               ? value
               : formatted("CAST({} AS {})", value, shape.wire_type());
}

std::unique_ptr<Reader> read_rows(Link& link, const std::string& sql,
                                  std::span<const Column> columns, BatchLimits limits) {
    return std::make_unique<ResultReader>(link, sql, columns, limits);
}

Batch all_rows(Reader& reader, std::span<const Column> columns) {
    std::vector<Values> values =
        collect(columns, [](const Column& column) { return Values(column.type); });
    Batch all;
    while (const auto batch = reader.next()) {
        all.rows += batch->rows;
        for (std::size_t i = 0; i < values.size(); ++i) {
            for (std::size_t row = 0; row < batch->rows; ++row)
                values[i].push_from((*batch)[i], row);
        }
    }
    for (Values& each : values) all.columns.push_back(std::make_shared<Values>(std::move(each)));
    return all;
}

std::unique_ptr<Reader> read_columns(Link& link, std::span<const Column> columns,
                                     const std::string& rows) {
    const auto value = [](const Column& column) {
        return wire_value(column, quote_name(column.name));
    };
    return read_rows(link, formatted("SELECT {} FROM {}", join(columns, ", ", value), rows),
                     columns);
}

}  // namespace rowhaul::clickhouse
