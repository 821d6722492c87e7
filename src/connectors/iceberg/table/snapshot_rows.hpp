#pragma once

#include "connectors/iceberg/table/working_table.hpp"

namespace rowhaul::iceberg {

/// The rows of a table's next snapshot, with its `writable` fields.
class SnapshotRows : public EditableTable {
public:
    SnapshotRows(WorkingTable& its_table, const TablePlan& plan)
        : table(its_table), plan_(plan), columns_(collect(table.writable(), &Field::column)) {}

    const std::vector<Column>& columns() const override { return columns_; }
    std::unique_ptr<RowFinder> finder(const Strings& columns, bool finds_ended,
                                      RowFinder::Normaliser normalise) override;
    bool is_live(RowId row) const override { return table.is_live(row); }
    Batch fetch(std::span<const RowId> rows, const Strings& columns) override {
        return table.fetch(rows, table.metadata().fields_named(columns));
    }
    Batch as_stored(const Strings& columns, Batch rows) const override {
        return iceberg::as_stored(table.metadata().fields_named(columns), std::move(rows));
    }
    void kill(RowId row) override { table.kill(row); }
    void hold(Batch rows) override { table.hold(std::move(rows)); }
    std::uint64_t clear() override;
    std::uint64_t end_all(std::int64_t time) override;

    WorkingTable& table;

protected:
    Batch defaults(const Strings& given, const Batch& rows,
                   std::span<const Column> others) override;

private:
    const TablePlan& plan_;
    const std::vector<Column> columns_;
};

}  // namespace rowhaul::iceberg
