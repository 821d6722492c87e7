#include "connectors/postgres/refresh/rebuild.hpp"

#include <thread>

#include "base/fail.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul::postgres {
namespace {

using namespace std::chrono_literals;

/// All that the catalog says of the table $1, but for ids, versions, files and statistics.
constexpr auto definition_sql = R"(
WITH t AS (SELECT *, oid AS id FROM pg_class WHERE oid = $1::regclass),
parts AS (
  SELECT p.* FROM t JOIN pg_class p ON p.oid = ANY (ARRAY[id, t.reltoastrelid]
    || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = id)
    || ARRAY(SELECT objid FROM pg_depend WHERE refobjid = id AND classid = 'pg_class'::regclass)))
SELECT jsonb_build_array(CASE WHEN relkind <> 't' THEN relname END, relkind, relnamespace, relowner,
    relam, reltablespace, relpersistence, relreplident, relrowsecurity, relforcerowsecurity,
    reloftype, reloptions, obj_description(oid, 'pg_class'), pg_get_indexdef(oid),
    ARRAY(SELECT item::text FROM aclexplode(coalesce(relacl, acldefault('r', relowner))) item
          ORDER BY 1),
    ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = p.oid AND attstattarget >= 0),
    ARRAY(SELECT label FROM pg_seclabel WHERE objoid = p.oid ORDER BY 1),
    (SELECT (indisclustered, indisreplident, indisvalid) FROM pg_index WHERE indexrelid = p.oid),
    (SELECT to_jsonb(s) - 'seqrelid' FROM pg_sequence s WHERE seqrelid = p.oid))::text
  FROM parts p WHERE relkind <> 't' OR reloptions IS NOT NULL
UNION ALL
SELECT concat_ws(' ', row_number() OVER (ORDER BY attnum), pg_get_expr(adbin, adrelid),
    to_jsonb(a) - '{attrelid,attnum,atthasmissing,attmissingval,attcacheoff,attoptions,attndims}'::text[],
    greatest(attndims, 1),
    ARRAY(SELECT o FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_attver=')),
    col_description(id, attnum))
  FROM t JOIN pg_attribute a ON attrelid = id AND attnum > 0 AND NOT attisdropped
  LEFT JOIN pg_attrdef ON (adrelid, adnum) = (id, attnum)
UNION ALL
SELECT concat_ws(' ', conname, pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint'))
  FROM t JOIN pg_constraint k ON conrelid = id
UNION ALL
SELECT DISTINCT concat_ws(' ', classid, objid) FROM t JOIN pg_depend ON refobjid = id
  WHERE classid <> ALL ('{pg_class,pg_type,pg_attrdef,pg_constraint}'::regclass[])
UNION ALL
SELECT concat_ws(' ', refobjid, deptype) FROM parts p JOIN pg_depend ON objid = p.oid
  WHERE classid = 'pg_class'::regclass AND (deptype IN ('e', 'x') OR p.relkind = 'r')
UNION ALL
SELECT srsubid::text FROM t JOIN pg_subscription_rel ON srrelid = id
ORDER BY 1)";

/// A publication, a standby or another reader of the log would miss the old table or its key.
constexpr auto published_sql = R"(
SELECT FROM pg_publication_tables WHERE format('%I.%I', schemaname, tablename)::regclass = $1::regclass
UNION ALL SELECT FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput')";

constexpr auto standbys_sql = R"(
SELECT FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid) WHERE a.datid IS NULL)";

/// Other transactions that hold a snapshot. $1 says whether those of rowhaul's own runs count.
constexpr auto snapshots_sql = R"(
SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'virtualxid' AND granted AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL
  AND datname = current_database() AND pid <> pg_backend_pid()
  AND ($1 OR application_name <> 'rowhaul'))";

/// What to run before the table $1 is dropped, and after its twin $2 has got its name.
constexpr auto hand_over_sql = R"(
SELECT NULL, format('ALTER TABLE %s OWNER TO %s', $1::text, relowner::regrole), 0
  FROM pg_class WHERE oid = $1::regclass
UNION ALL
SELECT CASE deptype WHEN 'a' THEN format('ALTER SEQUENCE %s OWNED BY NONE', s.oid::regclass)
         ELSE format('SELECT setval(%L, last_value, is_called) FROM %s', twin, s.oid::regclass) END,
       CASE deptype WHEN 'a' THEN format('ALTER SEQUENCE %s OWNED BY %s.%I', s.oid::regclass, $1, attname)
         ELSE format('ALTER SEQUENCE %s AS %s; ALTER SEQUENCE %1$s RENAME TO %3$I', twin,
           atttypid::regtype, s.relname) END, 1
  FROM pg_depend JOIN pg_class s ON s.oid = objid AND relkind = 'S' AND classid = refclassid
  JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid),
  pg_get_serial_sequence($2, attname) twin
  WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::regclass
UNION ALL
SELECT NULL, format('GRANT %s ON %s TO %s%s', privilege_type, $1,
         CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
         CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), 2
  FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee <> relowner
ORDER BY 3)";

/// How to drop, and to make, each index of the table $1 on which nothing else rests.
constexpr auto droppable_sql = R"(
SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
         ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', $1::text, conname) END,
       CASE WHEN k.oid IS NULL THEN pg_get_indexdef(indexrelid)
         ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', $1, conname, pg_get_constraintdef(k.oid)) END
FROM pg_index LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u', 'x')
WHERE indrelid = $1::regclass AND NOT indisreplident AND ($2 OR NOT indisprimary)
  AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid IN (indexrelid, k.oid) AND deptype = 'n')
ORDER BY indexrelid)";

class Rebuilder : public TableSwapper, public IndexRebuilder {
public:
    Rebuilder(Connection& connection, Link& link)
        : connection_(connection), dialect_(connection.dialect()), link_(link) {}

    Strings drop_indexes(const Table& table) override {
        if (table.partitioned) return {};
        const std::string name = dialect_.qualified(table.name);
        Strings creates;
        const auto failure = try_step(connection_, [&] {
            lock(name);
            const Rows indexes = link_.query(droppable_sql, {name, is_published(name) ? "f" : "t"});
            if (indexes.empty()) fail("there is none");
            creates = collect(indexes, [](const Row& index) { return index.text(1); });
            keeping_definition(name, [&] {
                connection_.execute_together(first_cells(indexes));
                connection_.execute_together(creates);
            });
            connection_.execute_together(first_cells(indexes));
        });
        return failure ? Strings() : creates;
    }

    bool can_swap(const Table& table, const TableName& twin) override {
        if (table.partitioned || !table.children.empty() || !table.foreign_keys.empty() ||
            !link_.query(standbys_sql).empty() || !outlasts_snapshots(false, 200ms))
            return false;
        link_.run("BEGIN");
        const bool can = !try_step(connection_, [&] {
            // That of an interrupted run keeps its rows.
            const TableName trial{twin.schema, twin.name + "_t"};
            create_twin(table, trial);
            for (const Statement& step : dialect_.build({table, trial})) link_.run(step.sql);
            exchange(table, trial);
        });
        link_.run("ROLLBACK");
        return can;
    }

    void create_twin(const Table& table, const TableName& twin) override {
        link_.run(formatted(
            "CREATE TABLE {} (LIKE {} INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS){}",
            dialect_.qualified(twin), dialect_.qualified(table.name), table.native_options));
    }

    bool swap(const Table& table, const TableName& twin) override {
        // A snapshot from before the twin was filled would find it empty.
        return link_.query(standbys_sql).empty() && outlasts_snapshots(true, 2s) &&
               !try_step(connection_, [&] { exchange(table, twin); });
    }

private:
    bool is_published(const std::string& name) {
        return !link_.query(published_sql, {name}).empty();
    }

    /// New readers queue up behind the request, so it does not wait long.
    void lock(const std::string& name) {
        const Result result = link_.send(formatted(
            "SET LOCAL lock_timeout = '200ms'; LOCK {}; SET LOCAL lock_timeout = DEFAULT", name));
        if (state_of(result.get()) == "55P03") fail("the table is in use");
        if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw link_.error_of(result.get());
    }

    void keeping_definition(const std::string& name, const std::function<void()>& change) {
        const auto definition = [&] { return first_cells(link_.query(definition_sql, {name})); };
        const Strings before = definition();
        change();
        if (definition() != before) fail("the table would not be the same");
    }

    bool outlasts_snapshots(bool with_ours, std::chrono::milliseconds patience) {
        const auto held = [&] {
            link_.run("SELECT pg_stat_clear_snapshot()");
            return first_cells(link_.query(snapshots_sql, {with_ours ? "t" : "f"}));
        };
        const auto deadline = std::chrono::steady_clock::now() + patience;
        Strings waiting = held();
        while (!waiting.empty() && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(10ms);
            const Strings now = held();
            std::erase_if(waiting, [&](const auto& id) { return !std::ranges::contains(now, id); });
        }
        return waiting.empty();
    }

    void exchange(const Table& table, const TableName& twin) {
        const std::string name = dialect_.qualified(table.name);
        if (is_published(name)) fail("the table is published");
        lock(name);
        keeping_definition(name, [&] {
            const Rows hand_over = link_.query(hand_over_sql, {name, dialect_.qualified(twin)});
            Strings steps = first_cells(hand_over);
            // Without CASCADE, a view or a foreign key makes this fail.
            steps.push_back("DROP TABLE " + name);
            const NewTable renamed{
                {.name = table.name, .primary_key = table.primary_key, .indexes = table.indexes},
                twin};
            extend(steps, collect(dialect_.publish({&renamed, 1}), &Statement::sql));
            for (const Row& step : hand_over) steps.push_back(step.text(1));
            connection_.execute_together(steps);
        });
    }

    Connection& connection_;
    const Dialect& dialect_;
    Link& link_;
};

}  // namespace

std::shared_ptr<TableSwapper> rebuilder(Connection& connection, Link& link) {
    return std::make_shared<Rebuilder>(connection, link);
}

}  // namespace rowhaul::postgres
