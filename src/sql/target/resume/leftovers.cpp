#include "sql/target/resume/leftovers.hpp"

#include "pipeline/report_json.hpp"
#include "plan/helper_names.hpp"
#include "sql/target/prerequisites.hpp"
#include "sql/target/resume/checkpoints.hpp"
#include "sql/target/resume/helper_tables.hpp"

namespace rowhaul {
namespace {

void read_checkpoints(Connection& target, const TableName& name, Leftover& leftover) {
    const Checkpoints checkpoints(target.dialect(), name);
    const auto notes = checkpoints.notes(target);
    leftover.rows = checkpoints.stored_rows(target);
    if (!notes.contains("run")) return;
    const Json run = Json::parse(notes.at("run"));
    leftover.tables = run.value("tables", Strings());
    leftover.source = run.value("source", "");
    leftover.started = run.value("started", "");
}

class SqlLeftovers : public ResumableTarget {
public:
    explicit SqlLeftovers(Connection& connection) : connection_(connection) {}

    bool has_earlier_work(const Run& run) override {
        return run.inspector->exists(checkpoints_of(run.input()));
    }

    std::vector<Leftover> leftovers(Sessions& sessions, const std::string& work_schema,
                                    bool removes,
                                    const std::function<bool(const Leftover&)>& wanted) override {
        const Inventory inventory = connection_.inventory({work_schema});
        std::map<std::string, std::vector<TableName>> runs;
        for (const Relation& relation : inventory.relations) {
            const auto helper = parse_helper_name(relation.name.name);
            if (helper && relation.form == Relation::Form::table)
                runs[helper->command].push_back(relation.name);
        }
        const auto& objects = inventory.unpublished;
        for (const UnpublishedObject& object : objects) runs.try_emplace(object.command);
        std::vector<Leftover> found;
        std::set<std::string> removed;
        for (const auto& [command, tables] : runs) {
            Leftover leftover{.id = command, .objects = collect(tables, shown)};
            for (const UnpublishedObject& object : objects) {
                if (object.command == command) leftover.objects.push_back(shown(object.name));
            }
            for (const TableName& table : tables) {
                if (table.name != ledger_name(command)) continue;
                read_checkpoints(connection_, table, leftover);
                try {
                    sessions.lock(table, [&] { return connection_.try_lock(table); });
                } catch (const Error& error) {
                    if (error.kind() != ErrorKind::busy) throw;
                    leftover.running = true;
                }
            }
            if (!wanted(leftover)) continue;
            if (removes && !leftover.running) {
                drop_helpers(connection_, tables);
                removed.insert(command);
            }
            found.push_back(std::move(leftover));
        }
        // Last, since one run's work table may use another's type.
        for (const UnpublishedObject& object : objects) {
            if (removed.contains(object.command)) drop_if_unused(connection_, object);
        }
        return found;
    }

private:
    Connection& connection_;
};

}  // namespace

std::shared_ptr<ResumableTarget> resumable_part(SqlTarget& target) {
    return std::make_shared<SqlLeftovers>(*target.connection());
}

}  // namespace rowhaul
