#include <map>

#include "base/fail.hpp"
#include "base/time_zone.hpp"
#include "connectors/odbc/dialects/products.hpp"
#include "data/codecs/array_literal.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::odbc {
namespace {

constexpr SqlSyntax sql_syntax{.dollar_strings = true};

constexpr auto session_sql = R"(
SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
  ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),
  ('standard_conforming_strings', 'on'), ('client_encoding', 'UTF8'),
  ('statement_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0'),
  ('idle_session_timeout', '0'), ('jit', 'off'), ('synchronize_seqscans', 'off'),
  ('cursor_tuple_fraction', '1'), ('client_connection_check_interval', '500')
) wanted(name, value) USING (name) WHERE name <> 'client_connection_check_interval' OR version() ~ 'linux')";

/// A domain counts as its base type.
constexpr auto columns_sql = R"(
SELECT attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
  NOT attnotnull, CASE WHEN attgenerated = '' THEN pg_get_expr(adbin, adrelid) END,
  CASE WHEN attidentity <> '' THEN attidentity::text WHEN pg_get_expr(adbin, adrelid) LIKE 'nextval(%' THEN 'd' END,
  attgenerated <> '', CASE WHEN attcollation <> typcollation THEN attcollation::regcollation::text END, 0
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

constexpr auto indexes_sql = R"(
SELECT relname, indisunique, indisprimary, attname, indoption[place::int - 1] & 1,
  indpred IS NOT NULL OR NOT indisvalid OR indisexclusion OR amname <> 'btree'
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, place)
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = {} AND place <= indnkeyatts ORDER BY 1, place)";

/// A key that is not enforced does nothing, and must not become one that is.
constexpr auto foreign_keys_sql = R"(
SELECT NULL, pn.nspname, p.relname, b.attname, NULL, n.nspname, c.relname, a.attname, part,
  strpos('crnad', confupdtype::text) - 1, strpos('crnad', confdeltype::text) - 1, conname
FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
CROSS JOIN generate_subscripts(conkey, 1) part
JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = conkey[part]
JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = confkey[part]
WHERE contype = 'f' AND {} = {}::regclass AND pg_get_constraintdef(k.oid) NOT LIKE '% NOT ENFORCED'
  AND NOT EXISTS (SELECT 1 FROM pg_constraint o WHERE o.oid = k.conparentid AND o.conrelid = k.conrelid)
ORDER BY conname, k.oid, part)";

constexpr auto relations_sql = R"(
SELECT n.nspname, c.relname, CASE WHEN c.relkind IN ('v', 'm', 'f') THEN 'v' WHEN c.relispartition THEN 'p' ELSE 't' END,
  r.relnamespace::regnamespace::text, r.relname
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_class r ON c.relispartition AND r.oid = pg_partition_root(c.oid)
WHERE n.nspname = {} AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT EXISTS
  (SELECT 1 FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'))";

constexpr auto children_sql = R"(
SELECT n.nspname, c.relname, pn.nspname, p.relname, 'tableoid <> ' || c.oid,
  EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          AND attname NOT IN (SELECT attname FROM pg_attribute WHERE attrelid = {0}))
FROM (WITH RECURSIVE tree AS (SELECT inhrelid, inhparent FROM pg_inherits WHERE inhparent = {0}
        UNION SELECT i.inhrelid, i.inhparent FROM pg_inherits i JOIN tree ON i.inhparent = tree.inhrelid)
      SELECT * FROM tree) tree
JOIN pg_class c ON c.oid = inhrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class p ON p.oid = inhparent JOIN pg_namespace pn ON pn.oid = p.relnamespace
WHERE NOT c.relispartition AND c.relpersistence <> 't' ORDER BY 1, 2)";

constexpr auto locks_sql = R"(
SELECT format('LOCK %s IN ACCESS SHARE MODE', c.oid::regclass)
FROM pg_locks JOIN pg_class c ON c.oid = relation
WHERE pid = pg_backend_pid() AND c.oid >= 16384 AND relkind IN ('r', 'p', 'v')
  AND has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'))";

constexpr auto names_sql = R"(
SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_index ON indexrelid = c.oid LEFT JOIN pg_class t ON t.oid = indrelid
WHERE nspname = {} AND NOT coalesce(starts_with(t.relname, '_rowhaul_'), false))";

/// Everything travels as text that the server prints and reads: the driver's own conversions drop
/// zones, infinities and digits.
class Postgres : public OdbcDialect {
public:
    Postgres(Capabilities capabilities, SqlTraits sql, Traits own, int money_scale)
        : OdbcDialect(std::move(capabilities), std::move(sql), std::move(own)),
          money_scale_(money_scale) {}

    std::string translated(const std::string& sql) const override {
        // The driver would make a cursor of it, and a cursor may not write.
        return sql.starts_with("WITH _w0 ") ? "/**/" + sql : sql;
    }
    std::string full_name(const TableName& table) const override { return qualified(table); }
    Strings opening(Writes writes) const override {
        return writes == Writes::work_tables ? Strings{"SET LOCAL synchronous_commit = off"}
                                             : Strings();
    }
    Strings snapshot() const override {
        return {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                "SET LOCAL row_security = off"};
    }
    MaybeSql locks_query() const override { return locks_sql; }
    MaybeSql lock_query(const std::string& name) const override {
        // The key of the native connector, so that the two keep each other out.
        return formatted("SELECT pg_try_advisory_lock('{}'::int8)",
                         static_cast<std::int64_t>(hash_of("rowhaul " + name)));
    }
    MaybeSql clock_query() const override {
        return "SELECT (now() AT TIME ZONE 'UTC')::text, now()::timestamp::text";
    }

    MaybeSql relations_query(const std::string& schema) const override {
        return formatted(relations_sql, literal(schema));
    }
    MaybeSql schemas_query() const override {
        return "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' AND "
               "has_schema_privilege(oid, 'USAGE')";
    }
    MaybeSql schema_query(const std::string& schema) const override {
        return "SELECT 1 FROM pg_namespace WHERE nspname = " + literal(schema);
    }
    MaybeSql names_query(const std::string& schema) const override {
        return formatted(names_sql, literal(schema));
    }
    TableQueries queries(const TableName& table) const override {
        const std::string id = literal(qualified(table)) + "::regclass";
        return {
            formatted(columns_sql, id), formatted(indexes_sql, id),
            formatted("SELECT reltuples::int8, relpages::int8 * 8192, relkind = 'p', "
                      "row_security_active(oid), '' FROM pg_class WHERE oid = {}",
                      id),
            formatted("SELECT tgname FROM pg_trigger WHERE tgrelid = {} AND NOT tgisinternal", id),
            formatted(children_sql, id)};
    }
    MaybeSql foreign_keys_query(const TableName& parent, const TableName& child) const override {
        const bool of_parent = child.name.empty();
        return formatted(foreign_keys_sql, of_parent ? "k.confrelid" : "k.conrelid",
                         literal(qualified(of_parent ? parent : child)));
    }
    MaybeSql identity_query(const TableName& table, const Column& column) const override {
        return formatted(
            "SELECT last_value::numeric + increment_by, increment_by FROM pg_sequences WHERE "
            "(schemaname, sequencename) = (SELECT nspname, relname FROM pg_class c JOIN "
            "pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass({}))",
            sequence_of(table, column));
    }

    Type result_type(const Description& column) const override {
        static const std::map<std::string, std::string> names{{"int2", "smallint"},
                                                              {"int4", "integer"},
                                                              {"int8", "bigint"},
                                                              {"float4", "real"},
                                                              {"float8", "double precision"},
                                                              {"bpchar", "text"},
                                                              {"char", "text"},
                                                              {"_money", "money[]"},
                                                              {"bit", "varbit"}};
        const auto known = names.find(column.type_name);
        Type type = type_named(known == names.end() ? column.type_name : known->second);
        if (type.kind == Kind::other) type.wire |= loosely_named;
        return type;
    }
    Parameter parameter(const Column& column) const override {
        if (column.type.kind == Kind::binary) return {Transfer::bytes, SQL_VARBINARY};
        // As money, the text would be read by lc_monetary.
        if (column.type.native == "money") return {.marker = "CAST(? AS numeric)"};
        if (column.type.native != "money[]") return {};
        return {.marker = "CAST(? AS numeric[])", .value_error = [this](std::string_view text) {
                    const auto is_rounded = [&](const std::string& amount) {
                        const auto digits = scan_number(amount);
                        return digits && digits->fraction_digits() > money_scale_;
                    };
                    return std::ranges::any_of(array_elements(text), is_rounded) ? too_precise
                                                                                 : nullptr;
                }};
    }
    Type receiving_type(const Type& from, const Type& column) const override {
        // A new column is described as the source has it.
        return OdbcDialect::receiving_type(from, column.has_money ? type_named("money") : column);
    }
    std::string value_literal(Kind kind, std::string_view text) const override {
        if (kind == Kind::binary) return formatted("decode('{}', 'hex')", to_hex(text));
        if (kind == Kind::boolean) return std::string(text);
        return kind == Kind::instant ? literal(text) : Dialect::value_literal(kind, text);
    }
    std::string own_rows(const Table& table) const override {
        return (table.partitioned || table.includes_children() ? "" : "ONLY ") +
               qualified(table.name);
    }
    MaybeSql literal_of(const Column& column) const override {
        if (column.type.kind == Kind::integer) return canonical_text_sql(column);
        return column.type.kind <= Kind::uuid ? formatted("quote_literal({})", quote(column.name))
                                              : MaybeSql();
    }
    std::string since(const Column& column, const std::string& timestamp) const override {
        return Dialect::since(column, timestamp + (column.type.kind == Kind::instant ? "+00" : ""));
    }
    std::string canonical_text_sql(const Column& column) const override {
        std::string name = quote(column.name);
        // Without the zeros at the end, whose number depends on lc_monetary.
        if (column.type.native == "money[]")
            return formatted(
                R"(regexp_replace({}::numeric[]::text, '(\.\d*[1-9])0+\y|\.0+\y', '\1', 'g'))",
                name);
        switch (column.type.kind) {
        case Kind::binary:
        case Kind::text: return name;
        case Kind::boolean: return name + "::int::text";
        case Kind::float32: return name + "::float8::text";
        case Kind::decimal: return name + "::numeric::text";
        case Kind::instant: return formatted("({} AT TIME ZONE 'UTC')::text", name);
        default: return name + "::text";
        }
    }

    bool wants_profile(const Type& type, bool in_key) const override {
        return type.kind == Kind::json || OdbcDialect::wants_profile(type, in_key);
    }
    std::vector<Prerequisite> schema_prerequisites(const std::string& schema) const override {
        return {{"schema",
                 {"", schema},
                 "CREATE SCHEMA IF NOT EXISTS " + quote(schema),
                 "DROP SCHEMA " + quote(schema)}};
    }
    Statements publish(std::span<const NewTable> tables) const override {
        Statements steps = OdbcDialect::publish(tables);
        // Only now, since a sequence is named after its table.
        for (const auto& [table, work] : tables) {
            for (const Column& column : table.columns) {
                if (!column.identity) continue;
                steps.push_back({formatted(
                    "ALTER TABLE {} ALTER {} ADD GENERATED BY DEFAULT AS IDENTITY (INCREMENT {})",
                    qualified(table.name), quote(column.name), column.identity->increment)});
                steps.push_back(advance(table, column, column.identity->next));
            }
        }
        return steps;
    }
    MaybeSql analyze(const Table& table) const override {
        return "ANALYZE " + qualified(table.name);
    }
    Statements advance_identities(const Table& table) const override {
        Statements steps;
        for (const Column& column : table.columns) {
            if (column.identity && column.identity->increment > 0)
                steps.push_back(advance(table, column, column.identity->next));
        }
        return steps;
    }

    Strings prepare_staging(const TableName& name, const Strings&) const override {
        return {"ANALYZE " + qualified(name)};
    }
    std::string update_from(const Table& table, const TableName& staging, const Strings& columns,
                            const std::string& condition, bool indexed) const override {
        return Dialect::update_from(table, staging, columns, condition, indexed);
    }
    std::string insert_into(const TableName& table, const Strings& columns) const override {
        return Dialect::insert_into(table, columns) + "OVERRIDING SYSTEM VALUE ";
    }
    std::string fingerprint(std::span<const Column> columns) const override {
        return formatted("sha256(textsend(ROW({})::text))", list(collect(columns, &Column::name)));
    }
    MaybeSql exclude_writers(const TableName& table) const override {
        return formatted("LOCK {} IN EXCLUSIVE MODE", qualified(table));
    }
    MaybeSql check_at_once() const override { return "SET CONSTRAINTS ALL IMMEDIATE"; }

private:
    Type type_of(const Spelling& spelling) const override {
        const std::string& name = spelling.name;
        if (name == "bytea") return {.kind = Kind::binary};
        if (name == "uuid") return {.kind = Kind::uuid};
        if (name == "money")
            return {
                .kind = Kind::decimal, .precision = 19, .scale = money_scale_, .has_money = true};
        if (spelling.word == "interval" && !name.contains('['))
            return {.kind = Kind::other, .flavour = Flavour::interval, .infinity = true};
        if (one_of(name, {"tstzrange", "tstzmultirange"}))
            return {.kind = Kind::other, .flavour = Flavour::instant_range};
        if (name == "\"char\"") return {.kind = Kind::other, .flavour = Flavour::one_byte};
        if (name == "json") return {.kind = Kind::json};
        if (name == "jsonb")
            return {.kind = Kind::json, .json = {.duplicate_keys = false, .odd_escapes = false}};
        if (one_of(name, {"bit", "bit varying", "varbit"}))
            return {.kind = Kind::bits, .length = spelling.number(0, 0), .fixed = name == "bit"};
        Type type = one_of(name, {"timestamptz", "timestamp with time zone"})
                        ? calendar_type(Kind::instant, spelling.digits(6))
                        : standard_type(spelling);
        type.nul = false;
        type.negative_zero = is_float(type);
        type.nan = is_float(type) || type.kind == Kind::decimal;
        type.infinity = is_calendar(type) || (type.nan && type.precision == 0);
        return type;
    }
    std::string spelling_for(const Type& from) const override {
        switch (from.kind) {
        case Kind::decimal: {
            const std::string bounded = decimal_spelling("numeric", from, 1000);
            return bounded.empty() || from.flavour == Flavour::unbounded ? "numeric" : bounded;
        }
        case Kind::instant: return "timestamptz";
        case Kind::uuid: return "uuid";
        case Kind::json: return from.json.within(type_named("jsonb").json) ? "jsonb" : "json";
        default: return OdbcDialect::spelling_for(from);
        }
    }
    bool refuses_identity(const Table&, const Column& column) const override {
        return column.type.kind != Kind::integer || column.identity->increment < 0;
    }
    std::string not_null_clause(const Table& table, const Column& column) const override {
        // Unnamed, it would keep the work table's name.
        return formatted(
            " CONSTRAINT {} NOT NULL",
            quote(formatted("not_null_{}", table.find(column.name) - table.columns.data() + 1)));
    }
    std::string now(const Type& type) const override {
        return type.kind == Kind::instant ? "CURRENT_TIMESTAMP" : OdbcDialect::now(type);
    }
    std::string utc_now(const Type&) const override {
        return "(CURRENT_TIMESTAMP AT TIME ZONE 'UTC')";
    }
    Strings renames(std::span<const NewTable> tables) const override {
        Strings steps;
        for (NewTable each : tables) {
            const std::string& schema = each.table.name.schema;
            if (each.work.schema != schema)
                steps.push_back(
                    formatted("ALTER TABLE {} SET SCHEMA {}", qualified(each.work), quote(schema)));
            each.work.schema = schema;
            extend(steps, OdbcDialect::renames({&each, 1}));
        }
        return steps;
    }
    std::string same(const Type&, const std::string& left,
                     const std::string& right) const override {
        return formatted("record_image_eq(ROW({}), ROW({}))", left, right);
    }

    std::string sequence_of(const TableName& table, const Column& column) const {
        // A default may name one that the column does not own.
        return formatted(
            "coalesce(pg_get_serial_sequence({0}, {1}), (SELECT substring(pg_get_expr(adbin, "
            "adrelid) FROM '''(.*)''::') FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid "
            "AND attnum = adnum WHERE adrelid = {0}::regclass AND attname = {1}))",
            literal(qualified(table)), literal(column.name));
    }
    Statement advance(const Table& table, const Column& column,
                      std::optional<std::int64_t> next) const {
        return {
            formatted(
                "SELECT setval(s, v) FROM (SELECT {}::regclass AS s, greatest(max({}), {}) AS v "
                "FROM {}) t WHERE v > coalesce(pg_sequence_last_value(s), 0)",
                sequence_of(table.name, column), quote(column.name),
                next ? *next - column.identity->increment : 0, qualified(table.name)),
            label(table, column, "the next value")};
    }

    int money_scale_;
};

int money_scale(Link& link) {
    try {
        return link.query("SELECT scale(0::money::numeric)").at(0).integer(0);
    } catch (const Error& error) {
        // The database's encoding lacks the currency's sign, so it can have no money at all.
        if (error.is_outside_fault()) throw;
        return 2;
    }
}

std::unique_ptr<OdbcDialect> start(Link& link, Side) {
    link.query(session_sql);
    Capabilities can = capabilities_of("PostgreSQL", sql_syntax);
    SqlTraits sql{.row_comparison = false};
    can.max_name_bytes = 63;
    can.max_columns = 1600;
    can.schemas = sql.row_comparison = true;
    can.cycles = CycleLoading::one_statement;
    const Row server =
        link.query(
                "SELECT coalesce(current_schema(), 'public'), concat_ws(' ', extract(epoch FROM "
                "pg_postmaster_start_time()), current_setting('port'), current_database()), "
                "current_setting('TimeZone')")
            .at(0);
    can.is_utc = names_utc(server.text(2));
    const Strings rules{"CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT"};
    return std::make_unique<Postgres>(
        can, sql,
        Traits{.home = server.text(0),
               .names_home = true,
               .holds_tables = true,
               // The driver sends an array as one statement for each row.
               .list_parameters = 4000,
               .delete_rules = rules,
               .update_rules = rules,
               .identity = server.text(1),
               .long_bytes = "bytea"},
        money_scale(link));
}

/// Only a pooler gives two clients one backend, or one client two.
void refuse_pooler(const Address& address) {
    const auto backend = [](Link& link) {
        return link.query("SELECT pg_backend_pid()").at(0).text(0);
    };
    Link first(address, {});
    Link second(address, {});
    const std::string before = backend(first);
    if (backend(second) == before || backend(first) != before) {
        fail(
            "this address leads through a pooler in transaction mode, where ODBC would leave "
            "settings and locks on others' connections; use a postgres:// address, or the server's "
            "own");
    }
}

}  // namespace

Product postgres() {
    return {.name = "postgres",
            .own_names = {"postgresql"},
            .driver_names = {"psqlodbc", "postgres"},
            // Cursors, no savepoints but ours, and no changes to line ends, booleans or bytes.
            .settings =
                "UseDeclareFetch=1;Fetch=1000;Protocol=7.4-0;UseServerSidePrepare=1;"
                "LFConversion=0;BoolsAsChar=0;ByteaAsLongVarBinary=1;TextAsLongVarchar=1;"
                "UpdatableCursors=0;Parse=0",
            .encryption = "SSLmode=require;pqopt={channel_binding=require}",
            .syntax = sql_syntax,
            .quirks = {.hides_transactions = true},
            .start = start,
            .lifeline = &postgres_lifeline,
            .check = refuse_pooler};
}

}  // namespace rowhaul::odbc
