#include "connectors/clickhouse/sync/sync_target.hpp"

#include "connectors/clickhouse/sync/draft_rows.hpp"
#include "pipeline/changes/editing_target.hpp"

namespace rowhaul::clickhouse {
namespace {

class ServerChanges : public EditingTarget {
public:
    ServerChanges(TargetSession& target, const ChangeRequest& request)
        : EditingTarget(request,
                        [&](const TablePlan& plan) {
                            return std::make_unique<DraftRows>(target.link, plan);
                        }),
          target_(target) {}

    void apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) override {
        EditingTarget::apply(group, counts);
        // So that memory holds no more than one group.
        for (const std::size_t number : changed) naming(number, [&] { rows_of(number).draft(); });
    }

    void check_not_emptied(std::size_t number) override {
        const std::string table = qualified_name(plans[number]->target.name);
        if (changed.contains(number)) rows_of(number).open();
        try {
            if (own_rows[number]->count == 0 || target_.connection->finds("SELECT 1 FROM " + table))
                return;
        } catch (const ServerError& error) {
            if (!error.is_absence()) throw;
            fail(ErrorKind::transient, "it has been dropped");
        }
        throw ResyncRequired({number}, "the target's was emptied", true);
    }

    std::int64_t highest(std::size_t number, const Column& column) override {
        return target_.link
            .query(formatted("SELECT max({}) FROM {}", quote_name(column.name),
                             qualified_name(plans[number]->target.name)))
            .at(0)
            .integer(0);
    }

    std::chrono::milliseconds commit_interval() const override {
        return target_.link.address().commit_interval;
    }

    void commit(const StateChanges& state) override {
        const auto drafts =
            collect(changed, [&](std::size_t number) { return rows_of(number).draft(); });
        target_.journal.commit(drafts, target_.journal.prepare(drafts), state, {},
                               [](Journal::Stage) {});
        for (const std::size_t number : std::exchange(changed, {})) rows_of(number).close();
    }

private:
    DraftRows& rows_of(std::size_t number) const {
        return static_cast<DraftRows&>(*tables[number]);
    }

    TargetSession& target_;
};

class ServerSync : public SyncTarget {
public:
    explicit ServerSync(TargetSession& target) : target_(target) {}

    Strings problems(const SyncedSet& set) override {
        Strings found;
        for (const SyncedTable& table : set.tables) {
            if (table.plan == nullptr || !table.plan->exists) continue;
            const Table& target = table.plan->target;
            const std::string& engine = target.storage;
            if (!stores_rows_whole(engine))
                found.push_back(
                    formatted("table {} is a {}, which does not keep rows as they come: sync into "
                              "a MergeTree",
                              shown(target.name), engine));
            const auto stored = find_table(target_.link, target.name);
            if (const auto merging =
                    stored ? stored->obstacle_to_key(table.key.empty() ? table.plan->identity()
                                                                       : table.plan->version_key())
                           : "";
                !merging.empty())
                found.push_back(formatted("table {} is {}", shown(target.name), merging));
            if (stored && stored->has_tombstones())
                found.push_back(
                    formatted("table {} has a column that marks rows as deleted, which could hide "
                              "new ones: sync into a MergeTree",
                              shown(target.name)));
            for (const Column& column : target.columns) {
                if (column.generation.empty() && shape_of(column).any(&Shape::is_lossy))
                    found.push_back(
                        formatted("column {} of table {} is {}, whose values an update could not "
                                  "keep: drop it, or make it an ALIAS",
                                  column.name, shown(target.name), column.type.native));
            }
        }
        return found;
    }

    std::unique_ptr<ChangeTarget> open(const ChangeRequest& request) override {
        return std::make_unique<ServerChanges>(target_, request);
    }

    Strings add_constraints(Run&, const Completion&, const StateChanges& first) override {
        return target_.state.write(first), Strings();
    }
    void commit_constraints(const StateChanges& state) override { target_.state.write(state); }

private:
    TargetSession& target_;
};

}  // namespace

std::shared_ptr<SyncTarget> sync_part(TargetSession& target) {
    return std::make_shared<ServerSync>(target);
}

}  // namespace rowhaul::clickhouse
