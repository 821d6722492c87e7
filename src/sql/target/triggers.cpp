#include "sql/target/triggers.hpp"

#include "base/fail.hpp"
#include "pipeline/compare/comparison.hpp"

namespace rowhaul {
namespace {

bool fires_triggers(const TableRun& table) {
    return table.plan.mode == Mode::fresh && !table.plan.reread && table.plan.exists &&
           !table.plan.target.triggers.empty();
}

template <class Readable>
RowSum sum_of(Readable& connection, const ComparedSide& side, BatchLimits limits) {
    RowSum sum;
    RowHasher hasher(side);
    const auto reader = connection.read(side.rows, limits);
    while (const auto batch = reader->next()) {
        for (std::size_t row = 0; row < batch->rows; ++row) sum.add(hasher.hash(*batch, row));
    }
    return sum;
}

}  // namespace

TriggerWatch::TriggerWatch(Run& run, Connection& target)
    : run_(run), target_(target), any_(std::ranges::any_of(run.tables, fires_triggers)) {}

bool TriggerWatch::have_filled(TableRun& table) {
    if (!any_ || table.plan.reread ||
        !target_.finds("SELECT 1 " + from_and_where(target_.dialect(), {table.plan.target})))
        return false;
    filled_.insert(&table);
    return true;
}

void TriggerWatch::check_all() {
    for (TableRun& table : run_.tables) {
        const bool filled = filled_.contains(&table);
        if (!filled && (!fires_triggers(table) || table.kept_rows() < table.rows.read)) continue;
        table.doing("", [&] {
            const Comparison comparison = compare(run_.input(), table.plan);
            const RowSum source = sum_of(*run_.readers()[0], comparison.source, run_.budget.batch);
            if (source == sum_of(target_, comparison.target, run_.budget.batch)) {
                table.rows.read = source.rows;
                if (filled)
                    run_.note(
                        formatted("table {} was filled by triggers, with just the source's rows",
                                  shown(table.plan.target.name)));
                return;
            }
            if (filled)
                fail(
                    "triggers of other tables filled it, with other rows than the source's; leave "
                    "it out with --exclude");
            fail(
                "its triggers ({}) change the rows that arrive; create them after the copy, or "
                "accept what they do with --mode append",
                join(table.plan.target.triggers, ", "));
        });
    }
}

}  // namespace rowhaul
