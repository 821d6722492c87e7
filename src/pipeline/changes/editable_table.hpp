#pragma once

#include "plan/plan.hpp"

// For a target that cannot update a row, and so takes changes as rows that go and rows that come.

namespace rowhaul {

using RowId = std::uint64_t;
using RowIds = std::vector<RowId>;
/// For each of some rows, the table's row that it stems from, if any.
using Origins = std::vector<std::optional<RowId>>;

/// Finds a table's live rows by some of their columns.
class RowFinder {
public:
    /// Makes values equal that are to find each other.
    using Normaliser = std::function<Batch(Batch)>;
    struct Found {
        /// The place of the values that have found it.
        std::size_t key;
        RowId row;
        /// It has a value in the plan's `end_column`.
        bool is_ended;
    };

    virtual ~RowFinder() = default;
    /// In the order of the keys, and then of the rows. The ids hold until the table's next search.
    virtual std::vector<Found> find(const Batch& keys) = 0;
};

/// A table of a sync, with the changes that its next commit is to show.
class EditableTable {
public:
    virtual ~EditableTable() = default;

    /// Those of a whole row.
    virtual const std::vector<Column>& columns() const = 0;
    virtual std::unique_ptr<RowFinder> finder(const Strings& columns, bool finds_ended,
                                              RowFinder::Normaliser normalise = {}) = 0;
    virtual bool is_live(RowId row) const = 0;
    /// In the order given. All must be live.
    virtual Batch fetch(std::span<const RowId> rows, const Strings& columns) = 0;
    /// Spells the values of these columns as `fetch` would give them.
    virtual Batch as_stored(const Strings& columns, Batch rows) const = 0;

    virtual void kill(RowId row) = 0;
    /// Adds whole rows.
    virtual void hold(Batch rows) = 0;
    /// These two return how many current rows there were. The second keeps them, as `ended`.
    virtual std::uint64_t clear() = 0;
    virtual std::uint64_t end_all(std::int64_t time) = 0;

    /// Whole rows from `rows`, which have the `given` columns. Any other column is as in the row's
    /// origin, and without one has its default.
    Batch completed(const Strings& given, const Batch& rows,
                    std::span<const std::optional<RowId>> origins);

protected:
    /// The `others` of new rows that have the `given` columns.
    virtual Batch defaults(const Strings& given, const Batch& rows,
                           std::span<const Column> others) = 0;
};

std::size_t place_among(std::span<const Column> columns, const std::string& name);
std::vector<Column> columns_named(std::span<const Column> columns, const Strings& names);
/// One value, of `one`, so many times. Without `one`, NULL.
std::shared_ptr<const Values> repeated(const Type& type, const Values* one, std::size_t rows);
/// Gives the rows, which are current, this time in the plan's `end_column`. A version that began at
/// that very time was never seen, and is left out.
Batch ended(const TablePlan& plan, std::span<const Column> columns, Batch rows,
            const std::function<std::int64_t(std::size_t row)>& time_of);
/// For a version whose start has this text.
[[noreturn]] void fail_later_version(const std::string& start);

}  // namespace rowhaul
