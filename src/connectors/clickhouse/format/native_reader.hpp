#pragma once

#include "connectors/clickhouse/format/shape.hpp"
#include "data/batch.hpp"

namespace rowhaul::clickhouse {

/// The bytes are not the blocks that were expected.
struct BrokenBlock : std::exception {};

/// Decodes blocks of the Native format. Arrays, maps and tuples become JSON.
class NativeReader {
public:
    /// `more` gives the next bytes, and none at their end. Each shape's `type` is that in which its
    /// values are wanted.
    NativeReader(std::vector<Shape> shapes, std::function<std::string_view()> more)
        : shapes_(std::move(shapes)), more_(std::move(more)) {}

    std::optional<Batch> next();

private:
    bool fill(std::size_t bytes);
    /// Valid until the next call.
    std::string_view take(std::size_t bytes);
    std::uint64_t take_count();

    Values read_column(const Shape& shape, std::size_t rows);
    Values read_composite(const Shape& shape, std::size_t rows);

    std::vector<Shape> shapes_;
    std::function<std::string_view()> more_;
    Bytes buffer_;
    std::size_t used_ = 0;
};

}  // namespace rowhaul::clickhouse
