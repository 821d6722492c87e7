#pragma once

#include "api/activity.hpp"
#include "api/source.hpp"
#include "base/bytes.hpp"
#include "data/codecs/decimal.hpp"

// What only some sources can do. Ask for each with `Source::part`.

namespace rowhaul {

struct SplitRequest {
    /// The user's choice. If it is empty, the source chooses.
    std::string column;
    std::uint64_t chunk_rows = 1;
    std::size_t readers = 1;
    /// Steps of an integer will do, though they may hold unequal shares of the rows.
    bool takes_equal_steps = false;
};

/// Cuts a table into chunks that can be read side by side, and read again.
class Splitter : public OptionalPart {
public:
    /// `table` has all columns, also those that the scan leaves out.
    virtual Split split(const Table& table, const Scan& scan, const SplitRequest& request) = 0;
};

/// Reads scans that have a `CursorFilter`.
class CursorSource : public OptionalPart {
public:
    /// A transaction counts as writing if it may have written to one of `tables`; to any, if none.
    virtual Activity activity(std::span<const TableName> tables) = 0;
    /// As text. Nothing if no row has a value.
    virtual std::optional<std::string> highest(const Scan& scan, const Column& column) = 0;
};

/// A statement that is running.
struct StatementResult {
    /// In the types in which they are read. Their names may repeat.
    std::vector<Column> columns;
    std::unique_ptr<Reader> reader;
};

/// A filter that was written for another database, or for other names.
struct ForeignFilter {
    std::string text;
    const Capabilities& origin;
    /// Its columns' names there, and here.
    Strings names;
    Strings own_names;
};

/// With the quotes of these rules.
std::string respelt(const ForeignFilter& filter, const TargetRules& rules);

/// Reads scans that have a filter.
class FilterSource : public OptionalPart {
public:
    /// With its own names and quotes.
    virtual std::string translate(const ForeignFilter& filter) const = 0;
};

/// Reads scans that have a query.
class QuerySource : public OptionalPart {
public:
    virtual std::vector<Column> describe(const std::string& query,
                                         const Parameters& parameters) = 0;
    /// Runs any statement that gives rows, within a snapshot.
    virtual StatementResult run(const std::string& statement, const Parameters& parameters,
                                BatchLimits limits) = 0;
    /// A type as a user spells it.
    virtual Type resolve_type(const std::string& native) = 0;
};

/// It has more than tables.
class ObjectSource : public OptionalPart {
public:
    /// Those that others may need come first, as far as their kinds tell.
    virtual std::vector<SourceObject> objects() = 0;
    /// What the table's defaults, checks and indexes use.
    virtual std::vector<Prerequisite> needs_of(const TableName& table) = 0;
};

struct SourceFile {
    /// In full, and from the folder that the address names on.
    std::string path;
    std::string name;
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    /// As `path`, with its links not followed.
    std::string typed_path;
    /// Which of its rows are read: the member, the sheet and the array, each empty unless chosen.
    Strings part;
    /// As the source has listed it. It is not stored.
    std::string listed_path;
};

/// Its tables are made of files.
class FileChooser : public OptionalPart {
public:
    virtual std::vector<SourceFile> files(const TableName& table) = 0;
    /// For the `path` of a file that was there at some time.
    virtual bool is_gone(const std::string& path) = 0;
    /// A hash of the bytes that a reader would get.
    virtual std::string digest(const SourceFile& file) = 0;
    /// Before the table is described.
    virtual void keep_only(const TableName& table, std::span<const SourceFile> files) = 0;
};

struct Checksum {
    std::uint64_t rows = 0;
    Int128 sum = 0;

    void operator+=(const Checksum& more) { *this = {rows + more.rows, sum + more.sum}; }
    bool operator==(const Checksum&) const = default;
};

/// Sums a hash of each row without sending it. Sums compare only for equal types of one engine.
class ChecksumSource : public OptionalPart {
public:
    /// Of the scan's `printed` columns. Nothing if reading the rows is as good.
    virtual std::optional<Checksum> checksum(const Scan& scan) = 0;
    /// The same of only the first few rows, in the order of a unique key.
    virtual std::optional<Checksum> checksum_of_first(const Scan& scan, const Strings& key) = 0;
};

/// Gives those hashes one by one, and finds their rows again within the snapshot.
class LocatingSource : public OptionalPart {
public:
    virtual bool locates(const Scan& scan) const = 0;
    /// Reads two columns of integers: each row's hash, and its location.
    virtual std::unique_ptr<Reader> read_hashes(const Scan& scan, BatchLimits limits) = 0;
    /// Narrows the scan to rows that it has given.
    virtual Scan at(Scan scan, std::span<const std::uint64_t> locations) const = 0;
};

}  // namespace rowhaul
