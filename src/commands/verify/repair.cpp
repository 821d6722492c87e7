#include "commands/verify/repair.hpp"

namespace rowhaul {
namespace {

/// The marked rows, without the printed columns.
Batch marked_rows(DiffStore& odd, Side side, Batch batch, std::size_t columns) {
    const auto rows = odd.take_marked(side, batch);
    batch.columns.resize(columns);
    return batch.take(rows);
}

class ExtraRows : public Reader {
public:
    ExtraRows(const Run& run, Comparer& comparer, std::size_t table,
              const std::vector<Column>& columns)
        : odd_(comparer.diff_store(table)), columns_(columns.size()) {
        Scan scan = comparer.narrowed(table, Side::target, comparer.comparison(table).target.rows);
        scan.table.columns = columns;
        all_ = comparer.target_reader().read(scan, run.budget.batch);
    }

    std::optional<Batch> next() override {
        return all_->next().transform(
            [&](const Batch& batch) { return marked_rows(odd_, Side::target, batch, columns_); });
    }

private:
    DiffStore& odd_;
    std::size_t columns_;
    std::unique_ptr<Reader> all_;
};

}  // namespace

std::unique_ptr<Repair> repair(Run& run, Comparer& comparer, std::span<const TableComparison> found,
                               bool delete_extra) {
    auto* target = run.target().part<RepairTarget>();
    if (target == nullptr)
        fail("{} cannot repair rows; copy the tables again with --mode replace",
             run.target().types().can.engine);
    auto load = target->begin_repair(run);
    for (TableRun& table : run.tables) {
        const TableComparison& result = found[table.number];
        const bool deletes = delete_extra && result.extra > 0;
        table.left_alone = result.missing + result.changed == 0 && !deletes;
        table.doing("", [&] {
            if (!result.exists)
                fail("the target has no such table to repair; `rowhaul copy` creates it");
            if (table.left_alone) return;
            DiffStore& odd = comparer.diff_store(table.number);
            const auto is_restored = [&](const Column& column) {
                return column.generated || table.plan.writes(column.name);
            };
            const std::string obstacle = odd.repair_obstacle(
                deletes, std::ranges::all_of(table.plan.target.columns, is_restored));
            if (!obstacle.empty()) fail("{}", obstacle);
            odd.plan_repair(deletes);
            const Comparison& comparison = comparer.comparison(table.number);
            table.source = comparer.narrowed(table.number, Side::source, table.source);
            table.source.printed = comparison.source.rows.printed;
            table.filter = [&odd, columns = table.source.table.columns.size()](const Batch& batch) {
                return marked_rows(odd, Side::source, batch, columns);
            };
            if (!deletes) return;
            load->delete_rows(
                table, comparison.target.rows, [&](const std::vector<Column>& columns) {
                    return std::make_unique<ExtraRows>(run, comparer, table.number, columns);
                });
        });
    }
    comparer.release_target();
    load->write();
    return load;
}

}  // namespace rowhaul
