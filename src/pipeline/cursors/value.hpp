#pragma once

#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul {

/// A value of a cursor's column: a number, rounded down, or microseconds since 1970.
struct CursorValue {
    std::int64_t value;
    bool is_time = false;
    bool has_zone = false;
};

/// Nothing for NULL, and for a value that is out of range.
std::optional<CursorValue> cursor_value(const Column& column, const Values& values,
                                        std::size_t row);
/// Nothing if it is no number, or out of range.
std::optional<std::int64_t> number_at_most(const std::string& text);

}  // namespace rowhaul
