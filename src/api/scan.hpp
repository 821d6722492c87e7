#pragma once

#include <limits>
#include <map>

#include "api/parameters.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul {

constexpr std::int64_t lowest_value = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest_value = std::numeric_limits<std::int64_t>::max();

/// Both ends belong to it.
struct Interval {
    std::int64_t first = lowest_value;
    std::int64_t last = highest_value;

    bool operator==(const Interval&) const = default;
};

/// The rows that meet any of these, by one column. Times are microseconds since 1970.
struct CursorFilter {
    /// Rows from a value on that were written since the `horizon` of some `WriteMarks`.
    struct Written {
        std::optional<std::int64_t> from;
        std::int64_t horizon = 0;
    };

    Column column;
    bool is_time = false;
    std::optional<std::int64_t> from;
    bool takes_null = false;
    /// All rows of these parts of `WriteMarks`.
    Strings parts;
    std::optional<Written> written;
    std::vector<Interval> gaps;
    std::vector<std::int64_t> numbers;
};

/// One chunk of a `Split`.
struct KeyRange {
    Strings columns;
    /// The first belongs to it, and the second does not. An empty one is open.
    Strings from;
    Strings to;
    /// It has the rows with NULL, and no others.
    bool is_null = false;
};

/// Ranges that together hold each row once. The outer ones are open, and NULL has its own.
struct Split {
    /// Empty if the ranges are of places in storage.
    Strings columns;
    /// Ascending; each has a value for every column, as the source spells it.
    std::vector<Strings> bounds;
    bool null_chunk = false;

    std::size_t chunks() const { return bounds.size() + (null_chunk ? 2 : 1); }
    /// Nothing if there is one chunk.
    std::optional<KeyRange> range(std::size_t chunk) const;
};

/// Rows to read: those of a table or a query that pass the filter, the cursor and the range.
struct Scan {
    /// Its columns are the ones to read, with the types in which to deliver them.
    Table table;
    /// If set, read in place of the table. It and the filter are the user's, in the source's own
    /// language, and may hold :parameters.
    std::string query;
    std::string filter;
    Parameters parameters;
    std::optional<CursorFilter> cursor;
    std::optional<KeyRange> range;
    /// No more rows than these will be used.
    std::optional<std::uint64_t> limit;
    /// Deliver one column that holds each row undecoded.
    bool whole_rows = false;
    /// Delivered after the columns, as the source itself prints them, or as their plain bytes: no
    /// codec of ours touches them. Floats are widened to doubles, instants are in UTC, and booleans
    /// are 0 or 1.
    std::vector<Column> printed;
    /// The table will be read again, so a source that is a stream must keep its rows.
    bool is_preview = false;
    /// Columns that the filter may read, with the types of the source that they were loaded from.
    /// For a source that evaluates the filter itself.
    std::vector<Column> origins;

    bool is_filtered() const { return !filter.empty() || cursor; }
    Scan chunk(const Split& split, std::size_t number) const;
};

/// The type in which a column of `Scan::printed` comes.
Type printed_type(const Column& column);
/// The types of a batch's columns.
std::vector<Type> delivered_types(const Scan& scan);

/// Dropping a reader before its end leaves the connection unusable.
class Reader {
public:
    virtual ~Reader() = default;
    virtual std::optional<Batch> next() = 0;
};

}  // namespace rowhaul
