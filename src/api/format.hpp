#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul {

/// Takes the next bytes of a file or a stream, or throws. It cannot seek.
using ByteSink = std::function<void(std::string_view bytes)>;

/// Turns one table's rows into bytes. One thread uses it at a time.
class Encoder {
public:
    /// Must not write: an encoder that is dropped unfinished belongs to a failed run.
    virtual ~Encoder() = default;
    /// The values are already in the columns' types, and checked against them.
    virtual void write(const Batch& batch) = 0;
    /// Ends the file, also one with no rows.
    virtual void finish() = 0;
};

/// A way to write rows as bytes.
class Format {
public:
    virtual ~Format() = default;

    /// Values of Kind::dynamic can be written as they are. If not, they are profiled and narrowed.
    virtual bool takes_dynamic() const { return false; }
    /// A column's type depends on the values, so they are read once before.
    virtual bool wants_profile(const Type& /*type*/) const { return false; }
    /// The type in which values of `from` are written, with a name for the plan. Values are
    /// converted to it, and refused if it does not hold them.
    virtual Type column_type(const Type& from) const = 0;
    /// The columns have types from `column_type`. Names may repeat only in a stream of `select`.
    virtual std::unique_ptr<Encoder> open(std::span<const Column> columns, ByteSink sink) const = 0;
};

}  // namespace rowhaul
