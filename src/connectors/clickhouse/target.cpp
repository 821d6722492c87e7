#include "connectors/clickhouse/target.hpp"

#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/load/leftovers.hpp"
#include "connectors/clickhouse/load/work_table.hpp"
#include "connectors/clickhouse/schema.hpp"
#include "connectors/clickhouse/source.hpp"
#include "connectors/clickhouse/sync/sync_target.hpp"
#include "pipeline/run.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul::clickhouse {
namespace {

/// The first with ATTACH PARTITION ALL, as a release with long support.
constexpr int oldest_target = 2503;

class ServerParts : public TargetCatalog, public RepairTarget {
public:
    explicit ServerParts(TargetSession& target) : target_(target), link_(target.link) {}

    std::string canonical_schema(const std::string& schema) override {
        return schema == link_.address().database ? "" : schema;
    }
    Inventory list(const Strings& schemas) override {
        for (const std::string& schema : schemas) target_.state.list_also(canonical_schema(schema));
        return list_tables(link_, schemas);
    }
    Table describe(const TableName& table) override { return stored_table(link_, table).table; }
    NameSpace names(const Strings& schemas) override {
        NameSpace taken;
        for (const Relation& relation : list_tables(link_, schemas).relations)
            taken.add(relation.name);
        return taken;
    }
    std::optional<bool> has_rows(const Table& table) override {
        return target_.connection->finds("SELECT 1 FROM " + qualified_name(table.name));
    }
    std::uint64_t count_rows(const Table& table) override {
        if (const auto found = target_.uncommitted_counts.find(table.name);
            found != target_.uncommitted_counts.end())
            return found->second();
        Scan rows{table};
        rows.table.columns.clear();
        return target_.connection
            ->query(select_statement(target_.connection->dialect(), rows, {"count()"}))
            .at(0)
            .integer(0);
    }
    std::unique_ptr<Repair> begin_repair(Run& run) override { return begin_load(run, target_); }

private:
    TargetSession& target_;
    Link& link_;
};

/// Without what the server adds or leaves out when it shows an expression.
std::string plain_key(const std::string& sql) {
    std::string plain;
    for (const Token& token : tokenize(sql, sql_syntax)) {
        if (!token.is_any({"(", ")"})) plain += token.content(sql_syntax) + " ";
    }
    return plain;
}

class ServerTarget : public Target {
public:
    explicit ServerTarget(const std::shared_ptr<Server>& server) : session_(server) {
        const ServerTraits& traits = session_.link.traits();
        if (traits.release < oldest_target)
            fail("the server is ClickHouse {}, and a target needs 25.3 or later; upgrade it",
                 traits.version);
        offer(std::shared_ptr<TargetCatalog>(std::make_shared<ServerParts>(session_)));
        offer(resumable_part(session_));
        offer(schema_part(session_));
        offer(sync_part(session_));
    }

    void interrupt() noexcept override {
        session_.link.interrupt();
        session_.locks.abandon();
    }
    const TargetRules& types() const override { return session_.connection->dialect(); }
    Guarantees guarantees() const override {
        return {.atomicity = Guarantees::Atomicity::table, .matches_keys = true, .resumes = true};
    }
    std::string place_of(const TableName& table) override {
        return session_.connection->place_of(table);
    }
    Type resolve_type(const std::string& native) override {
        return session_.connection->resolve_type(native);
    }
    bool try_lock(const TableName& table) override { return session_.journal.try_lock(table); }
    StateStore& state() override { return session_.state; }

    void claim(Run& run) override {
        auto tables = collect(run.input().tables, &TableInput::target_name);
        for (const std::string& database :
             collect(tables, &TableName::schema) | std::ranges::to<std::set>()) {
            const std::string engine = database_engine(session_.link, database);
            if (!one_of(engine, {"", "Atomic", "Replicated", "Shared", "Overlay"}))
                fail(
                    "database {} has the engine {}, which cannot exchange tables; load into one "
                    "that is Atomic",
                    in_full(session_.link, {database}).schema, engine);
        }
        if (run.job.dry_run) return;
        std::ranges::sort(tables);
        tables.push_back(command_lock(run.input().home_schema(), run.input().command));
        lock_tables(run.sessions, *this, tables);
    }
    bool recover(Run& run) override { return recover_load(run, session_); }

    void explain(const TablePlan& table, TableReport& entry) override {
        entry.write = "bulk";
        entry.write_reason = "in the Native format, to a work table";
        in_context("table " + shown(table.target.name), [&] {
            // A transform's columns are not known yet.
            if (!table.job.transform.empty() && !table.reread) return;
            const std::string partition_key = partition_key_asked(table);
            if (table.exists) explain_existing(table, partition_key, entry);
            if (!table.job.dry_run) return;
            for (const Column& column : table.added)
                extend(entry.ddl, types().statements_for(
                                      table.target, {Alteration::Form::add_column, {}, column}));
            if (!table.exists)
                entry.ddl.push_back(formatted("CREATE TABLE {} {}",
                                              qualified_name(table.target.name),
                                              new_table_definition(session_, table, table.target)));
        });
    }

    std::unique_ptr<Load> begin(Run& run) override { return begin_load(run, session_); }

private:
    void explain_existing(const TablePlan& table, const std::string& partition_key,
                          TableReport& entry) {
        const auto stored = find_table(session_.link, table.target.name);
        if (!stored) return;
        if (stored->engine().ends_with("View")) fail("it is a view; load the table behind it");
        const std::string merging =
            stored->obstacle_to_key(table.key.empty() ? Strings() : table.version_key());
        // Summing rows is what the other engines are there for.
        if (!merging.empty() && (table.minds_key() || stored->engine().contains("Replacing")))
            fail("it is {}", merging);
        if (!partition_key.empty() && plain_key(partition_key) != plain_key(stored->partition_key))
            fail(
                "it is not partitioned as --partition-by says; leave that out to keep the table's "
                "partitions, or load a new table");
        const std::string obstacle =
            obstacle_to_exchange(session_.link, *stored, table.replaces_all());
        if (!obstacle.empty())
            entry.write_reason +=
                formatted("; a reader may see the table's change in steps, since {}", obstacle);
        if (table.replaces_all() && obstacle.empty() && !stored->views.empty())
            entry.write_reason +=
                formatted("; materialized view {} does not see a replace", stored->views[0]);
    }

    TargetSession session_;
};

class ServerTargetEndpoint : public TargetEndpoint {
public:
    explicit ServerTargetEndpoint(std::shared_ptr<Server> server) : server_(std::move(server)) {}

    std::string name() const override { return server_->address.name(); }
    std::optional<SqlSyntax> syntax() const override { return sql_syntax; }
    std::shared_ptr<Target> open_target() override {
        return std::make_shared<ServerTarget>(server_);
    }
    std::shared_ptr<SourceEndpoint> read_back() override { return source_endpoint(server_); }

private:
    std::shared_ptr<Server> server_;
};

}  // namespace

std::shared_ptr<TargetEndpoint> target_endpoint(std::shared_ptr<Server> server) {
    return std::make_shared<ServerTargetEndpoint>(std::move(server));
}

}  // namespace rowhaul::clickhouse
