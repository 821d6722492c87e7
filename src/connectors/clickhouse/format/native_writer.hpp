#pragma once

#include "connectors/clickhouse/format/shape.hpp"
#include "data/batch.hpp"
#include "data/text_form.hpp"

namespace rowhaul::clickhouse {

/// Encodes batches as blocks of the Native format.
class NativeWriter {
public:
    /// The values come in these columns' types, and have passed `kept_values`.
    explicit NativeWriter(std::span<const Column> columns);

    /// Columns of the batch past the writer's are left out.
    void write(const Batch& batch, Bytes& out) const;
    /// The names and types in which the columns cross, as a table function takes them.
    std::string structure() const;

private:
    Strings names_;
    std::vector<Shape> shapes_;
};

/// The type of the values that the shape keeps exactly, with its `objection` if it needs one.
Type kept_values(const Shape& shape);

}  // namespace rowhaul::clickhouse
