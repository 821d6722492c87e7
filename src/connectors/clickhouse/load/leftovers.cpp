#include "connectors/clickhouse/load/leftovers.hpp"

#include "connectors/clickhouse/load/work_table.hpp"
#include "pipeline/report_json.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul::clickhouse {
namespace {

class WorkLeftovers : public ResumableTarget {
public:
    explicit WorkLeftovers(TargetSession& target) : target_(target), link_(target.link) {}

    bool has_earlier_work(const Run& run) override {
        return std::ranges::any_of(run.plan.tables, [&](const TablePlan& table) {
            return run.inspector->exists({table.work.schema, table.work.name + ledger_ending});
        });
    }

    std::vector<Leftover> leftovers(Sessions&, const std::string& work_schema, bool removes,
                                    const std::function<bool(const Leftover&)>& wanted) override {
        std::map<std::string, std::vector<TableName>> runs;
        std::map<LockId, Strings> drafts;
        for (const Relation& relation : list_tables(link_, {work_schema}).relations) {
            if (const auto lock = lock_behind(in_full(link_, relation.name))) {
                Strings& names = drafts[*lock];
                if (relation.name.name.starts_with(draft_prefix(*lock)))
                    names.push_back(shown(relation.name));
            }
            if (const auto helper = parse_helper_name(relation.name.name))
                runs[helper->command].push_back(relation.name);
        }
        std::vector<Leftover> found;
        for (const auto& [command, tables] : runs) {
            Leftover leftover{.id = command, .objects = collect(tables, shown)};
            const TableName lock = command_lock(tables[0].schema, command);
            leftover.running = removes ? !target_.journal.try_lock(lock)
                                       : target_.locks.is_held(lock_id(link_, lock));
            for (const TableName& table : tables) {
                if (table.name.ends_with(ledger_ending)) read_ledger(table, leftover);
            }
            if (!wanted(leftover)) continue;
            for (const TableName& table :
                 removes && !leftover.running ? tables : std::vector<TableName>())
                link_.execute("DROP TABLE IF EXISTS " + qualified_name(table));
            found.push_back(std::move(leftover));
        }
        for (const auto& [lock, names] : drafts) {
            Leftover leftover{.id = lock.id, .objects = names};
            const bool is_wanted = !names.empty() && wanted(leftover);
            // Taking the lock drops the drafts, once it has finished a commit that they are part
            // of.
            leftover.running = removes && (is_wanted || names.empty())
                                   ? !target_.journal.try_lock(lock)
                                   : target_.locks.is_held(lock);
            if (is_wanted) found.push_back(std::move(leftover));
        }
        return found;
    }

private:
    void read_ledger(const TableName& name, Leftover& leftover) {
        const auto ledger = find_table(link_, name);
        if (!ledger) return;
        const Json note = Json::parse(ledger->table.comment);
        leftover.tables.push_back(note.value("name", ""));
        leftover.source = note.value("source", "");
        leftover.started = note.value("started", "");
        leftover.rows +=
            link_.query("SELECT sum(stored_rows) FROM " + qualified_name(name)).at(0).integer(0);
    }

    TargetSession& target_;
    Link& link_;
};

}  // namespace

std::shared_ptr<ResumableTarget> resumable_part(TargetSession& target) {
    return std::make_shared<WorkLeftovers>(target);
}

}  // namespace rowhaul::clickhouse
