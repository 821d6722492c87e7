#pragma once

#include <optional>

#include "data/arrow/stream.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul::bridge {

/// The values of one Arrow field. Lists, structs and maps become JSON.
class ColumnImporter {
public:
    /// Keeps nothing of `field`. A type with no counterpart fails only when it is read.
    explicit ColumnImporter(const ArrowSchema& field);

    const Type& type() const { return type_; }
    /// Its values may be finer than microseconds, which only their text can hold.
    bool has_nanoseconds() const { return units_per_second_ > micros_per_second; }
    bool is_finer_than_micros(const ArrowArray& array) const;
    /// For times in nanoseconds. Without it, reading a value that would be rounded is an error.
    void deliver_as_text();

    /// `first` does not include the array's own offset.
    Values read(const ArrowArray& array, std::int64_t first, std::int64_t count) const;

private:
    enum class Layout {
        unknown,
        nothing,
        bits,
        signed_integer,
        unsigned_integer,
        half,
        real,
        decimal,
        time,
        fixed,
        varying,
        view,
        dictionary,
        list,
        fixed_list,
        map,
        record,
    };

    void describe_plain(char format);
    void describe_decimal(std::string_view arguments);
    void describe_time(std::string_view format);
    void describe_nested(const ArrowSchema& field, std::string_view format);
    void describe_meaning(const ArrowSchema& field);

    std::int64_t integer_at(const ArrowArray& array, std::int64_t slot) const;
    std::string_view bytes_at(const ArrowArray& array, std::int64_t slot) const;
    void push(const ArrowArray& array, std::int64_t slot, Values& out) const;
    void push_bytes(std::string_view bytes, Values& out) const;
    void push_decimal(const ArrowArray& array, std::int64_t slot, Values& out) const;
    void push_time(std::int64_t units, Values& out) const;
    void write_json(const ArrowArray& array, std::int64_t index, Bytes& out) const;
    void write_members(const ArrowArray& array, std::int64_t slot, Bytes& out) const;

    std::string name_;
    Type type_;
    Layout layout_ = Layout::unknown;
    /// The bytes of a value, an offset or an index; or the length of a fixed list.
    std::int64_t width_ = 0;
    bool unsigned_index_ = false;
    int scale_ = 0;
    /// For times: their own kind, and their unit; 0 for days.
    Kind time_kind_ = Kind::time;
    std::int64_t units_per_second_ = 0;
    std::vector<ColumnImporter> children_;
};

/// The rows of a stream of record batches.
class StreamImporter {
public:
    explicit StreamImporter(Owned<ArrowArrayStream> stream);
    StreamImporter(const ArrowSchema& schema, NextArray arrays);

    const Strings& names() const { return names_; }
    std::span<ColumnImporter> columns() { return columns_; }

    /// As the producer gave it. Nothing at the end.
    std::optional<Owned<ArrowArray>> next_array() { return arrays_(); }
    /// Nothing at the end.
    std::optional<Batch> next(std::span<const std::size_t> columns, std::size_t most_rows);

private:
    explicit StreamImporter(const std::shared_ptr<ArrowArrayStream>& stream);

    NextArray arrays_;
    Strings names_;
    std::vector<ColumnImporter> columns_;
    std::optional<Owned<ArrowArray>> current_;
    std::int64_t taken_ = 0;
};

}  // namespace rowhaul::bridge
