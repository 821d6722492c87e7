#include "connectors/iceberg/sync/sync_target.hpp"

#include "connectors/iceberg/sync/upkeep.hpp"
#include "connectors/iceberg/table/snapshot_rows.hpp"
#include "pipeline/changes/editing_target.hpp"

namespace rowhaul::iceberg {
namespace {

constexpr std::size_t most_held_bytes = 32 * mebibyte;

class CatalogChanges : public EditingTarget {
public:
    CatalogChanges(OpenTables& open, CatalogState& state, const ChangeRequest& request)
        : EditingTarget(request,
                        [&](const TablePlan& plan) {
                            return std::make_unique<SnapshotRows>(open.open(plan.target.name),
                                                                  plan);
                        }),
          tables_(open),
          state_(state) {}
    CatalogChanges(const CatalogChanges&) = delete;
    /// What was not committed goes with them.
    ~CatalogChanges() override {
        for (const TablePlan* plan : plans) tables_.forget(plan->target.name);
    }

    void apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) override {
        EditingTarget::apply(group, counts);
        std::size_t held = 0;
        for (const std::size_t number : changed) held += working(number).held_bytes();
        for (const std::size_t number : held > most_held_bytes ? changed : std::set<std::size_t>())
            naming(number, [&] { working(number).flush(); });
    }

    /// It also takes in what others have committed, so that the next commit seldom loses to them.
    void check_not_emptied(std::size_t number) override {
        WorkingTable& table = working(number);
        const Metadata& known = table.metadata();
        auto now = tables_.catalog().load(known.name);
        if (!now || now->uuid != known.uuid || now->schema_json() != known.schema_json() ||
            !now->descends_from(known.current ? known.head()->sequence : 0))
            fail_overtaken(known.name);
        const bool has_moved = now->current != known.current;
        table.catch_up(std::move(*now));
        if (has_moved && own_rows[number]->count != 0 && !table.has_rows())
            throw ResyncRequired({number}, "the target's was emptied", true);
    }

    std::int64_t highest(std::size_t number, const Column& column) override {
        WorkingTable& table = working(number);
        table.read_deletes();
        std::int64_t top = 0;
        for (const LiveFile* file : table.files()) {
            table.scan(*file, table.metadata().fields_named({column.name}), nullptr,
                       [&](const Batch& rows, auto) {
                           for (std::size_t row = 0; row < rows.rows; ++row)
                               top = std::max(top, rows[0].at<std::int64_t>(row));
                       });
        }
        return top;
    }

    std::chrono::milliseconds commit_interval() const override {
        return tables_.catalog().address().commit_interval;
    }

    void commit(const StateChanges& state) override {
        const std::set<std::size_t> numbers = std::exchange(changed, {});
        const std::string& sync = state.updated.at(0).id;
        for (const std::size_t number : numbers) {
            // A commit's answer may have brought in another writer's schema.
            const Metadata& table = working(number).metadata();
            if (table.renewed_field(sync) != nullptr) fail_overtaken(table.name);
        }
        CatalogState::Outcomes outcomes;
        if (!state_.commit(collect(numbers, [&](std::size_t number) { return &working(number); }),
                           state, outcomes))
            fail(ErrorKind::transient, "another writer has changed the target's tables meanwhile");
        for (const std::size_t number : numbers) {
            naming(number, [&] {
                compact(tables_.catalog(), working(number), sync);
                expire_snapshots(tables_.catalog(), working(number), sync);
            });
        }
    }

private:
    WorkingTable& working(std::size_t number) const {
        return static_cast<SnapshotRows&>(*tables[number]).table;
    }

    OpenTables& tables_;
    CatalogState& state_;
};

class CatalogSync : public SyncTarget {
public:
    CatalogSync(OpenTables& tables, CatalogState& state) : tables_(tables), state_(state) {}

    Strings problems(const SyncedSet& set) override {
        Strings found;
        for (const SyncedTable& table : set.tables) {
            if (table.plan == nullptr || tables_.find(table.plan->target.name) == nullptr) continue;
            try {
                WorkingTable& target = tables_.open(table.plan->target.name);
                require_format_2(target.metadata());
                target.require_all_writable();
                target.read_deletes();
            } catch (const Error& error) {
                if (error.is_outside_fault()) throw;
                found.push_back(
                    formatted("table {}: {}", shown(table.plan->target.name), error.what()));
            }
        }
        return found;
    }

    std::unique_ptr<ChangeTarget> open(const ChangeRequest& request) override {
        return std::make_unique<CatalogChanges>(tables_, state_, request);
    }

    Strings add_constraints(Run&, const Completion&, const StateChanges& first) override {
        return state_.write(first), Strings();
    }
    void commit_constraints(const StateChanges& state) override { state_.write(state); }

private:
    OpenTables& tables_;
    CatalogState& state_;
};

}  // namespace

std::shared_ptr<SyncTarget> sync_part(OpenTables& tables, CatalogState& state) {
    return std::make_shared<CatalogSync>(tables, state);
}

}  // namespace rowhaul::iceberg
