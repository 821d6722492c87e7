#include "base/fail.hpp"
#include "data/arrow/from_arrow.hpp"

namespace rowhaul::bridge {

StreamImporter::StreamImporter(Owned<ArrowArrayStream> stream)
    : StreamImporter(std::make_shared<Owned<ArrowArrayStream>>(std::move(stream))) {}

StreamImporter::StreamImporter(const std::shared_ptr<ArrowArrayStream>& stream)
    : StreamImporter(schema_of(*stream), [stream] { return next_array_of(*stream); }) {}

StreamImporter::StreamImporter(const ArrowSchema& schema, NextArray arrays)
    : arrays_(std::move(arrays)) {
    if (std::string_view(schema.format) != "+s") fail("the stream holds no table");
    for (const ArrowSchema* field : std::span(schema.children, schema.n_children)) {
        names_.emplace_back(field->name != nullptr ? field->name : "");
        columns_.emplace_back(*field);
    }
}

std::optional<Batch> StreamImporter::next(std::span<const std::size_t> columns,
                                          std::size_t most_rows) {
    while (!current_ || taken_ == current_->length) {
        current_.reset();
        auto array = next_array();
        if (!array) return std::nullopt;
        if (array->null_count > 0) fail("a whole row of it is NULL");
        current_.emplace(std::move(*array));
        taken_ = 0;
    }
    Batch batch{.rows = std::min<std::size_t>(current_->length - taken_, most_rows)};
    const auto rows = static_cast<std::int64_t>(batch.rows);
    for (const std::size_t column : columns) {
        batch.columns.push_back(in_context("column " + names_[column], [&] {
            return std::make_shared<Values>(columns_[column].read(*current_->children[column],
                                                                  current_->offset + taken_, rows));
        }));
    }
    taken_ += rows;
    return batch;
}

}  // namespace rowhaul::bridge
