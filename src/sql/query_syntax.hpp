#pragma once

#include <optional>
#include <span>

#include "api/type_rules.hpp"
#include "data/batch.hpp"

namespace rowhaul {

/// Nothing where a database has no such statement or expression, or needs none.
using MaybeSql = std::optional<std::string>;

/// What only the writers of SQL need to know of a database.
struct SqlTraits {
    /// For rowhaul's own tables: a type for any text, and what follows the column list.
    std::string long_text = "text";
    std::string helper_options;
    /// Also for them: 64 bits, and text that can be sorted, if `long_text` cannot.
    std::string big_integer = "bigint";
    std::optional<std::string> name_text;
    /// Making a temporary table does not end the transaction.
    bool temporary_tables = true;
    /// (a, b) >= (1, 2) uses an index.
    bool row_comparison = true;
    /// Segments of work tables are committed together until they have so many.
    std::uint64_t rows_per_commit = 0;
    /// An ALTER waits for a table's writers, and does not make them fail.
    bool alters_beside_writers = true;
    /// A key that cannot be built tells a value that repeats.
    bool names_duplicates = true;
    /// Several processes can have the database open.
    bool many_processes = true;
    /// Other connections can read a table while it is being loaded, and its values come in the
    /// types in which they are written.
    bool reads_as_written = false;
    /// An UPDATE costs about as much for each column that it sets as the search for its rows.
    bool updates_by_column = false;
    bool window_functions = true;
    /// A number in quotes compares with others exactly as it does without.
    bool reads_quoted_numbers = true;
};

/// For a database whose rows tell where they are stored, and which transaction wrote them.
class PhysicalRows {
public:
    virtual ~PhysicalRows() = default;

    /// A condition that compares a row's page with this one, for a table that has `pages`.
    virtual std::string page_is(std::string_view comparison, std::uint64_t page) const = 0;
    /// Conditions for a table that has `WriteMarks`: on rows that were written since their
    /// `horizon`, and on those in some of their `parts`.
    virtual std::string written_since(std::int64_t horizon) const = 0;
    virtual std::string in_parts(const Strings& parts) const = 0;
    /// The number of the transaction that wrote a row, and that of the running one.
    virtual std::string row_transaction() const = 0;
    virtual std::string own_transaction() const = 0;
    /// Where a row is stored, as a few bytes; and a condition on such places, each as a number.
    virtual Column row_location() const = 0;
    virtual std::string is_at(std::span<const std::uint64_t> locations) const = 0;
    /// Decodes the first column of a batch of whole rows.
    virtual Batch unpack(const Batch& rows, std::span<const Column> columns) const = 0;
};

/// The part of a dialect that spells names, values and queries.
class QuerySyntax : public TargetRules {
public:
    explicit QuerySyntax(Capabilities capabilities, SqlTraits own = {})
        : TargetRules(std::move(capabilities)), sql_traits(std::move(own)) {}

    const SqlTraits sql_traits;

    /// SQL for exactly the value with this text form. Throws if the database has no such value.
    virtual std::string value_literal(Kind kind, std::string_view text) const;
    /// The same where the value must have its own type, and not take that of what it meets.
    virtual std::string typed_literal(Kind kind, std::string_view text) const {
        return value_literal(kind, text);
    }
    virtual std::string qualified(const TableName& table) const;
    /// Quoted and separated by commas, each after `prefix`.
    std::string list(const Strings& names, std::string_view prefix = {}) const;

    /// The marker of the statement's parameter with this number, counted from 1.
    virtual std::string placeholder(std::size_t /*number*/) const { return "?"; }
    /// The table in a FROM clause, with the rows of its children only if it includes some.
    virtual std::string own_rows(const Table& table) const { return qualified(table.name); }
    /// The query in parentheses, keeping its order.
    virtual std::string subquery(const std::string& query) const { return "(" + query + "\n)"; }
    /// A SELECT, cut to `rows` after the first `skipped`.
    virtual std::string limited(const std::string& query, std::uint64_t rows,
                                std::uint64_t skipped) const;
    virtual std::string remainder(const std::string& dividend, const std::string& divisor) const;
    /// Of texts and integers.
    virtual std::string concatenated(const Strings& values) const { return join(values, " || "); }
    virtual MaybeSql days_after(const std::string& /*date*/, const std::string& /*days*/) const {
        return std::nullopt;
    }
    virtual MaybeSql random_uuid() const { return std::nullopt; }
    virtual std::string is_null(const std::string& value) const { return value + " IS NULL"; }
    /// The clause that reads about this share of a table.
    virtual MaybeSql sample(double /*share*/) const { return std::nullopt; }
    /// An expression that gives the column's value as an SQL literal. Nothing if ranges between
    /// such literals could overlap.
    virtual MaybeSql literal_of(const Column& column) const = 0;
    /// A condition for the rows stamped at or after a UTC or zoneless timestamp.
    virtual std::string since(const Column& column, const std::string& timestamp) const;
    /// The comparison, with a hint that few rows meet it if the database cannot find that out.
    virtual std::string rarely(const std::string& comparison) const { return comparison; }
    /// For a column of `Scan::printed`.
    virtual std::string canonical_text_sql(const Column& column) const {
        return quote(column.name);
    }
    /// Of 64 bits, for hashes and for `position_column`.
    virtual Type position_type() const { return named(integer_type(64), "bigint"); }
    /// A hash of a row, as an integer of 64 bits. Nothing if reading the rows is as good.
    virtual MaybeSql row_hash(std::span<const Column> /*columns*/) const { return std::nullopt; }
    virtual const PhysicalRows* physical_rows() const { return nullptr; }

    /// A condition: each of `left`, in `left_table`, equals its counterpart.
    std::string matching(const std::string& left_table, const Strings& left,
                         const std::string& right_table, const Strings& right) const;
    /// For a table with an `end_column`, " AND " and a condition: its row _t is current.
    std::string and_current(const Table& table) const;
    /// A condition: the row _c has all values of the key, and `parent` has no such row.
    std::string is_orphan(const ForeignKey& key, const TableName& parent,
                          std::string_view lock = {}) const;

protected:
    /// For a database that has standard SQL's types, and uuid.
    std::string cast_literal(Kind kind, std::string_view text) const;
};

}  // namespace rowhaul
