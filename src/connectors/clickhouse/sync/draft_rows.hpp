#pragma once

#include "connectors/clickhouse/edits/draft.hpp"
#include "pipeline/changes/editable_table.hpp"

namespace rowhaul::clickhouse {

/// A table's rows as its draft has them. The server does the searching. What is killed and held
/// goes to the draft before the next search.
class DraftRows : public EditableTable {
public:
    DraftRows(Link& link, const TablePlan& plan);

    /// Begins the next draft, unless one is open. Fails as transient if the table has been altered.
    void open();
    /// Null if none is open. It has all changes so far.
    Draft* draft();
    void close() { draft_.reset(); }

    const std::vector<Column>& columns() const override { return columns_; }
    std::unique_ptr<RowFinder> finder(const Strings& columns, bool finds_ended,
                                      RowFinder::Normaliser normalise) override;
    bool is_live(RowId row) const override { return !rows_[row].is_killed; }
    Batch fetch(std::span<const RowId> rows, const Strings& columns) override;
    Batch as_stored(const Strings& columns, Batch rows) const override;
    void kill(RowId row) override { rows_[row].is_killed = true; }
    void hold(Batch rows) override { held_.push_back(std::move(rows)); }
    std::uint64_t clear() override;
    std::uint64_t end_all(std::int64_t time) override;

protected:
    Batch defaults(const Strings& given, const Batch& rows,
                   std::span<const Column> others) override;

private:
    class Finder;

    /// One of those that the last search found. Rows with one `key_` are deleted together.
    struct Row {
        /// Its place in `found_`, and its own among the rows that this stands for.
        std::size_t group;
        std::size_t ordinal;
        bool is_killed = false;
    };

    std::vector<RowFinder::Found> find(const RowKey& by, const Batch& keys, bool finds_ended);
    /// The different values that current rows have in these columns.
    std::unique_ptr<Reader> distinct(const Strings& columns);
    void flush();
    Batch keys_of(std::span<const std::size_t> groups) const;

    Link& link_;
    const TablePlan& plan_;
    const StoredTable stored_;
    std::vector<Column> columns_;
    RowKey key_;
    std::vector<Column> key_columns_;
    std::string is_current_;
    std::optional<Draft> draft_;

    /// For each group: its key, and then how many rows it has, how many of them are fresh, and so
    /// on.
    Batch found_;
    std::vector<Row> rows_;
    std::vector<Batch> held_;
};

}  // namespace rowhaul::clickhouse
