#include "rowhaul/select.hpp"

#include "commands/select/statement.hpp"
#include "connectors/registry.hpp"
#include "data/dynamic.hpp"
#include "formats/file_type.hpp"
#include "formats/json/writer.hpp"
#include "formats/text/cell.hpp"
#include "io/compressor.hpp"

namespace rowhaul {
namespace {

Value bytes_of(std::string_view bytes) {
    const auto span = std::as_bytes(std::span(bytes));
    return std::vector(span.begin(), span.end());
}

Value dynamic_value(const Dynamic& value) {
    if (value.type == Dynamic::integer) return value.as_integer();
    if (value.type == Dynamic::real) return value.as_real();
    return value.type == Dynamic::blob ? bytes_of(value.bytes) : std::string(value.bytes);
}

}  // namespace

struct RowBatch::Contents {
    std::shared_ptr<const std::vector<Column>> columns;
    Batch batch;
};

std::size_t RowBatch::rows() const {
    return contents_->batch.rows;
}

Value RowBatch::at(std::size_t row, std::size_t column) const {
    if (row >= rows() || column >= contents_->columns->size())
        throw std::out_of_range("the batch has no such row or column");
    const Type& type = (*contents_->columns)[column].type;
    const Values& values = contents_->batch[column];
    if (values.is_null(row)) return {};
    switch (type.kind) {
    case Kind::boolean: return values.at<bool>(row);
    case Kind::integer: return values.at<std::int64_t>(row);
    case Kind::float32: return double{values.at<float>(row)};
    case Kind::float64: return values.at<double>(row);
    case Kind::binary: return bytes_of(values.bytes(row));
    case Kind::dynamic: return dynamic_value(Dynamic(values.bytes(row)));
    default: return text_form(type, values, row);
    }
}

struct RowStream::State {
    /// Any text format holds every value as it is.
    State(const Query& query, const std::stop_token& cancel)
        : statement(query, *json_array_format(), cancel),
          columns(std::make_shared<std::vector<Column>>(statement.columns())),
          fields(collect(statement.source_columns(), [](const Column& column) {
              return Field{column.name, column.type.native};
          })) {}

    RunningStatement statement;
    std::shared_ptr<const std::vector<Column>> columns;
    std::vector<Field> fields;
};

RowStream::RowStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
RowStream::RowStream(RowStream&&) noexcept = default;
RowStream& RowStream::operator=(RowStream&&) noexcept = default;
RowStream::~RowStream() = default;

const std::vector<Field>& RowStream::fields() const {
    return state_->fields;
}

std::optional<RowBatch> RowStream::next() {
    return state_->statement.next().transform([&](Batch batch) {
        return RowBatch(std::make_shared<RowBatch::Contents>(state_->columns, std::move(batch)));
    });
}

RowStream select(const Query& query, const std::stop_token& cancel) {
    return RowStream(std::make_unique<RowStream::State>(query, cancel));
}

std::unique_ptr<RunningStatement> start_for_arrow(const Query& query,
                                                  const std::stop_token& cancel) {
    return std::make_unique<RunningStatement>(query, *open_format(FileFormat::arrow, {}), cancel);
}

void select(const Query& query, std::string_view format, const ByteSink& sink,
            const std::stop_token& cancel) {
    const FileType type = file_type_named(format);
    const auto compressor = open_compressor(type.compression, sink);
    write_rows(
        query, *open_format(type.format, {}),
        [&](std::string_view bytes) { compressor->write(bytes); }, cancel);
    compressor->finish();
}

}  // namespace rowhaul
