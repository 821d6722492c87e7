#pragma once

#include "data/schema.hpp"
#include "data/text_form.hpp"

namespace rowhaul {

/// What the text formats tell apart. The first three never need escaping.
enum class Shape { truth, number, moment, text, json, bytes };

/// Not for Kind::dynamic, whose values each have their own.
Shape shape_of(const Type& type);

struct Cell {
    Shape shape;
    /// Its text form; for `bytes`, the bytes.
    std::string_view text;
};

/// Gives one column's values as cells.
class CellReader {
public:
    explicit CellReader(const Column& column);

    /// Every value has a shape that needs no escaping, so `format` can write it in place.
    bool is_plain() const { return plain_; }
    Shape shape() const { return shape_; }
    void format(const Values& values, std::size_t row, Bytes& out) const {
        format_(type_, values, row, out);
    }
    /// Not for NULL. The text lasts until the next call.
    Cell read(const Values& values, std::size_t row) {
        if (type_.kind == Kind::dynamic) return read_dynamic(values, row);
        return {shape_, plain_ ? in_scratch(values, row) : values.bytes(row)};
    }

private:
    std::string_view in_scratch(const Values& values, std::size_t row);
    Cell read_dynamic(const Values& values, std::size_t row);

    Type type_;
    Shape shape_;
    bool plain_;
    Formatter format_;
    Bytes scratch_;
};

/// Lower-case digits, with no prefix.
void append_hex(std::string_view bytes, Bytes& out);

}  // namespace rowhaul
