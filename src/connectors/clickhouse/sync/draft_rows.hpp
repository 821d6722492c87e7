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

    /// Rows with one `key_`, which can only be deleted together.
    struct Group {
        /// Its key's row in `found_`.
        std::size_t key;
        std::size_t old_rows = 0;
        std::size_t fresh_rows = 0;
        /// Its old rows are in the draft's `gone`.
        bool is_gone = false;

        RowId first = 0;

        std::size_t size() const { return (is_gone ? 0 : old_rows) + fresh_rows; }
    };
    struct Row {
        std::size_t group;
        bool is_killed = false;
    };

    std::vector<RowFinder::Found> find(const RowKey& by, const Batch& keys, bool finds_ended);
    /// The different values that current rows have in these columns.
    std::unique_ptr<Reader> distinct(const Strings& columns);
    void flush();
    std::string search_sql(const RowKey& by, const Batch& keys, const Strings& read) const;
    void sort_into_groups();
    Batch keys_of(std::span<const std::size_t> groups) const;

    Link& link_;
    const TablePlan& plan_;
    const StoredTable stored_;
    std::vector<Column> columns_;
    RowKey key_;
    std::vector<Column> key_columns_;
    std::string is_current_;
    std::optional<Draft> draft_;

    /// What the last search has read: keys, any other columns that it went by, whether each row is
    /// ended, and where it is.
    Batch found_;
    std::vector<Group> groups_;
    std::vector<std::size_t> group_of_;
    std::vector<Row> rows_;
    std::vector<Batch> held_;
};

}  // namespace rowhaul::clickhouse
