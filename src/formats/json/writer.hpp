#pragma once

#include "formats/text/cell.hpp"
#include "formats/text/text_format.hpp"

namespace rowhaul {

/// Writes rows as JSON objects, each on one line. Numbers keep every digit.
class JsonRows {
public:
    /// A JSON column's own null has no key of its column. A file, which may be loaded again, marks
    /// it as json_null.hpp says.
    enum class OwnNull { left_out, marked };

    JsonRows(std::span<const Column> columns, OwnNull own_null);

    /// `drain` may empty `out` in the middle of a long value.
    void put(const Batch& batch, std::size_t row, Bytes& out,
             const std::function<void()>& drain = {});

private:
    /// Each is `"name":`.
    Strings keys_;
    /// The member that stands for each column's own null, if any.
    Strings own_nulls_;
    std::vector<CellReader> cells_;
};

std::unique_ptr<LineFormat> json_lines_format();
std::unique_ptr<Format> json_array_format();

}  // namespace rowhaul
