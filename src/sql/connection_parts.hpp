#pragma once

#include "api/source_parts.hpp"

// What only some connections can do. Ask for each with `Connection::part`.

namespace rowhaul {

/// Its rows tell which transaction wrote them.
class RowVersions : public OptionalPart {
public:
    struct Lineage {
        /// While it stays the same, no row of the table changes without a new version.
        std::string id;
        /// All transactions below the first have ended, and none from the second on has begun.
        std::int64_t horizon = 0;
        std::int64_t next = 0;

        /// `CursorFilter::Written` finds every row that is newer than that moment.
        bool follows(const Lineage& earlier) const {
            // Rows keep only 32 bits of a transaction's number.
            return id == earlier.id && next >= earlier.next &&
                   next - earlier.horizon < 1'500'000'000;
        }
    };
    struct Counts {
        std::uint64_t rows = 0;
        std::uint64_t recent = 0;
    };

    /// Nothing if the table's versions say too little.
    virtual std::optional<Lineage> lineage(const Table& table) = 0;
    virtual Counts count(const Scan& rows, std::int64_t horizon) = 0;
    /// Any write to the rows changes it.
    virtual Checksum sum(const Scan& rows) = 0;
};

struct KeyedStatement {
    enum class Action { remove, update, insert, insert_missing };

    Action action;
    const Table& table;
    const Strings& key;
    /// As the rows come. For an update those of the key are the last, and for a removal all.
    std::vector<Column> columns;
};

/// Writes rows of many tables by their keys, without waiting for each answer. It is used within a
/// savepoint.
class KeyedWriter : public OptionalPart {
public:
    /// Past this many rows, a staging table is faster.
    virtual std::size_t most_rows() const { return std::numeric_limits<std::size_t>::max(); }
    /// Gives a number for `send`. Nothing if it has no such statement.
    virtual std::optional<std::size_t> prepare(const KeyedStatement& statement) = 0;
    /// `finish` must follow before any other use of the connection, also if this throws.
    virtual void send(std::size_t statement, const Batch& rows) = 0;
    /// How many rows each `send` found or wrote.
    virtual std::vector<std::uint64_t> finish() = 0;
};

/// It drops and builds indexes within a transaction.
class IndexRebuilder : public OptionalPart {
public:
    /// Within a transaction, drops those that it can make again just as they are. Returns the
    /// statements that do so.
    virtual Strings drop_indexes(const Table& table) = 0;
};

/// It puts one table in the place of another, so that nothing but the rows is different.
class TableSwapper : public OptionalPart {
public:
    /// Outside a transaction, tries it with an empty twin, and takes that back.
    virtual bool can_swap(const Table& table, const TableName& twin) = 0;
    /// The twin gets its indexes by `DdlSyntax::build`.
    virtual void create_twin(const Table& table, const TableName& twin) = 0;
    /// Within a transaction, which must be rolled back if this gives false.
    virtual bool swap(const Table& table, const TableName& twin) = 0;
};

}  // namespace rowhaul
