#include "connectors/iceberg/sync/sync_target.hpp"

#include "base/fail_point.hpp"
#include "connectors/iceberg/sync/cascades.hpp"
#include "connectors/iceberg/sync/upkeep.hpp"

namespace rowhaul::iceberg {
namespace {

constexpr std::size_t most_held_bytes = 32 * mebibyte;

class CatalogChanges : public ChangeTarget {
public:
    CatalogChanges(OpenTables& tables, CatalogState& state, const ChangeRequest& request)
        : tables_(tables),
          state_(state),
          own_rows_(request.own_rows),
          cascades_(request.set, request.sort_keys,
                    std::bind_front(&CatalogChanges::changing, this)) {
        for (OwnRows* own : own_rows_) {
            const SyncedTable& table = request.set.tables[appliers_.size()];
            const auto make = table.keeps_rows ? version_changes : replica_changes;
            appliers_.push_back(make(tables.open(table.plan->target.name), table, appliers_.size(),
                                     *own, request.rejects));
        }
    }
    CatalogChanges(const CatalogChanges&) = delete;
    /// What was not committed goes with them.
    ~CatalogChanges() override {
        for (const auto& applier : appliers_) tables_.forget(applier->plan.target.name);
    }

    void apply(const ChangeGroup& group, std::map<std::size_t, RowCounts>& counts) override {
        for (const ChangeRound& round : group.rounds) {
            for (const auto& [number, net] : round.tables) {
                const ChangeGroup::Rows& rows = group.tables.at(number);
                naming(number, [&] {
                    changing(number).apply(net, rows.before, rows.after, counts[number]);
                });
                fail_point("changes-applied");
            }
            cascades_.apply(round, group);
        }
        std::size_t held = 0;
        for (const std::size_t number : changed_) held += appliers_[number]->target.held_bytes();
        for (const std::size_t number : held > most_held_bytes ? changed_ : std::set<std::size_t>())
            naming(number, [&] { appliers_[number]->target.flush(); });
    }

    /// It also takes in what others have committed, so that the next commit seldom loses to them.
    void check_not_emptied(std::size_t number) override {
        WorkingTable& table = appliers_[number]->target;
        const Metadata& known = table.metadata();
        auto now = tables_.catalog().load(known.name);
        if (!now || now->uuid != known.uuid || now->schema_json() != known.schema_json() ||
            !now->descends_from(known.current ? known.head()->sequence : 0))
            fail_overtaken(known.name);
        const bool has_moved = now->current != known.current;
        table.catch_up(std::move(*now));
        if (has_moved && own_rows_[number]->count != 0 && !table.has_rows())
            throw ResyncRequired({number}, "the target's was emptied", true);
    }

    std::int64_t highest(std::size_t number, const Column& column) override {
        WorkingTable& table = appliers_[number]->target;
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
        const std::set<std::size_t> changed = std::exchange(changed_, {});
        const std::string& sync = state.updated.at(0).id;
        for (const std::size_t number : changed) {
            // A commit's answer may have brought in another writer's schema.
            const Metadata& table = appliers_[number]->target.metadata();
            if (table.renewed_field(sync) != nullptr) fail_overtaken(table.name);
        }
        CatalogState::Outcomes outcomes;
        if (!state_.commit(
                collect(changed, [&](std::size_t number) { return &appliers_[number]->target; }),
                state, outcomes))
            fail(ErrorKind::transient, "another writer has changed the target's tables meanwhile");
        for (const std::size_t number : changed) {
            naming(number, [&] {
                compact(tables_.catalog(), appliers_[number]->target, sync);
                expire_snapshots(tables_.catalog(), appliers_[number]->target, sync);
            });
        }
    }

private:
    TableChanges& changing(std::size_t number) {
        if (changed_.insert(number).second) check_not_emptied(number);
        return *appliers_[number];
    }

    void naming(std::size_t number, const std::function<void()>& step) const {
        try {
            step();
        } catch (const Error& error) {
            if (std::string_view(error.what()).starts_with("table ")) throw;
            fail(error.kind(), "table {}: applying changes: {}",
                 shown(appliers_[number]->plan.target.name), error.what());
        }
    }

    OpenTables& tables_;
    CatalogState& state_;
    const std::vector<OwnRows*> own_rows_;
    std::vector<std::unique_ptr<TableChanges>> appliers_;
    Cascades cascades_;
    /// Since the last commit.
    std::set<std::size_t> changed_;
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
