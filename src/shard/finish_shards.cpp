#include "core/fail.hpp"
#include "core/units.hpp"
#include "engine/outcome.hpp"
#include "rowhaul/shard.hpp"
#include "shard/planned_hooks.hpp"
#include "shard/shard_ledger.hpp"

namespace rowhaul {
namespace {

void require_all_shards(const ShardLedger& ledger) {
    ledger.require();
    const auto missing = ledger.missing_shards();
    if (missing.empty()) return;
    fail("not all shards are in; nothing was published. Run these with `rowhaul shard run`: {}",
         join(missing, ", ", [](std::size_t shard) { return std::to_string(shard); }));
}

std::uint64_t rows_in(Connection& connection, const Selection& rows) {
    const Dialect& dialect = connection.dialect();
    const std::string sql = "SELECT count(*) " + from_and_where(dialect, rows);
    return connection.query(bind_parameters(dialect, sql, rows.parameters)).at(0).integer(0);
}

/// An ordinary copy whose work tables are full already.
class Finisher : public PlannedHooks {
public:
    using PlannedHooks::PlannedHooks;

    void before_locks(Run& run, const Survey& survey) override {
        run.rejects.rule_out();
        const ShardLedger ledger(plan(), survey);
        require_all_shards(ledger);
        // The holder of the snapshot takes a moment to see that the last shard is in.
        lock_tables(run.sessions, *survey.target(), {&ledger.name(), 1}, std::chrono::seconds(10));
    }

    bool fill(Run& run, const Survey& survey, WorkTables&) override {
        const ShardLedger ledger(plan(), survey);
        ledger.lay_out(run);
        require_all_shards(ledger);
        for (const Segment& chunk : ledger.loaded(run)) count_segment(run, chunk, false);
        for (const TableRun& table : run.tables) table.doing("", [&] { check(table, survey); });
        return true;
    }

private:
    void check(const TableRun& table, const Survey& survey) const {
        Connection& target = *survey.target();
        const Table work = target.describe(table.plan.first_stop());
        if (rows_in(target, {work}) != table.rows.read)
            fail("its work table does not have the rows that the shards loaded; make a new plan");
        drop_early_foreign_keys(target, work);
        if (!plan().snapshot.empty()) return;
        const std::uint64_t now = rows_in(*survey.readers()[0], table.source);
        if (now == table.rows.read) return;
        fail(
            "the source was not at rest: it has {} rows, and the shards loaded {}; stop its "
            "writers and make a new plan",
            format_count(now), format_count(table.rows.read));
    }
};

}  // namespace

Report finish_shards(const std::string& plan_text, const Job& local, Observer& observer,
                     const std::stop_token& cancel) {
    return reported(local, [&](Report& report) {
        const ShardPlan plan = read_shard_plan(plan_text, local);
        Finisher finisher(plan);
        run_copy(plan.job, observer, cancel, report, finisher);
    });
}

}  // namespace rowhaul
