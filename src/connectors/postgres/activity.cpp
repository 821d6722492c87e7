#include "connectors/postgres/activity.hpp"

#include <ranges>

#include "base/format.hpp"
#include "data/codecs/array_literal.hpp"

namespace rowhaul::postgres {
namespace {

constexpr auto clock_sql = R"(
SELECT (extract(epoch FROM now()) * 1e6)::int8, extract(timezone FROM now())::int8,
       extract(timezone FROM now() + '2 hours')::int8, pg_is_in_recovery())";

/// Every transaction holds a lock, and every user may see the locks. Ages take a right.
/// Rows reach a view or a parent through other tables, so there any write counts.
constexpr auto open_sql = R"(
SELECT concat(l.pid, ' ', l.virtualtransaction),
       (extract(epoch FROM clock_timestamp() - min(a.xact_start)) * 1e6)::int8,
       coalesce(bool_or(l.mode = 'RowExclusiveLock' AND (cardinality($1::text[]) = 0 OR
                EXISTS (SELECT FROM pg_class WHERE oid = ANY ($1::text[]::regclass[])
                        AND (relkind = 'v' OR relkind = 'r' AND relhassubclass)) OR
                coalesce(pg_partition_root(l.relation), l.relation)::text = ANY ($1::text[]::regclass[]::text[]))), false),
       l.pid IS NULL
FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
WHERE l.locktype <> 'advisory' AND l.pid IS DISTINCT FROM pg_backend_pid()
  AND (l.pid IS NULL OR a.datname = current_database() AND a.usesysid IS NOT NULL)
GROUP BY l.pid, l.virtualtransaction)";

/// A row for each table or partition that holds rows of the tables in $1. The statistics come up to
/// some seconds late, and a standby has none of its own.
constexpr auto marks_sql = R"(
SELECT wanted.place - 1, p.oid, size > 0, pg_snapshot_xmin(pg_current_snapshot()), {},
       CASE WHEN pg_is_in_recovery() OR NOT current_setting('track_counts')::bool THEN pg_current_snapshot()::text
            ELSE concat_ws(' ', size, pg_stat_get_tuples_inserted(p.oid), pg_stat_get_tuples_updated(p.oid)) END,
       p.relam = (SELECT oid FROM pg_am WHERE amname = 'heap') AND (p.relkind = 'r' AND NOT p.relhassubclass)
       AND has_table_privilege(c.oid, 'SELECT')
FROM unnest($1::text[]::regclass[]) WITH ORDINALITY wanted(id, place) JOIN pg_class c ON c.oid = wanted.id
JOIN pg_class p ON p.oid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid))) AND p.relkind <> 'p',
pg_relation_size(p.oid) size
ORDER BY 1, 2)";

/// Only plain tables have an xmin that means something. One with no pages may keep its rows
/// elsewhere, as extensions do.
std::map<TableName, WriteMarks> write_marks(const Rows& rows, std::span<const TableName> tables) {
    std::map<TableName, WriteMarks> found;
    for (const Row& row : rows) {
        WriteMarks& marks = found[tables[row.integer(0)]];
        marks.parts[row.text(1)] = row.flag(2);
        marks.horizon = row.integer(3);
        marks.server = row.text(4);
        marks.writes = hash_of(formatted("{} {}", marks.writes, row.text(5)));
    }
    for (const Row& row : rows) {
        if (!row.flag(6)) found.erase(tables[row.integer(0)]);
    }
    std::erase_if(found, [](const auto& entry) {
        return !std::ranges::contains(entry.second.parts | std::views::values, true);
    });
    return found;
}

}  // namespace

Activity activity(Link& link, const Dialect& dialect, std::span<const TableName> tables) {
    // In the server's own zone, which stamps columns that have none.
    link.run("RESET TimeZone");
    const Row clock = link.query(clock_sql).at(0);
    link.run("SET TimeZone = 'UTC'");
    Activity activity{
        .now = clock.integer(0),
        .zone_offset = clock.integer(1) * micros_per_second,
        .falls_back = std::max(clock.integer(1) - clock.integer(2), 0L) * micros_per_second,
        .complete = !clock.flag(3)};
    const auto name = [&](const TableName& table) { return dialect.qualified(table); };
    const std::string names = array_literal(collect(tables, name));
    for (const Row& row : link.query(open_sql, {names})) {
        activity.open.push_back({row.text(0), to_integer(row.text(1)), row.flag(2), row.flag(3)});
    }
    if (!tables.empty())
        activity.marks =
            write_marks(link.query(formatted(marks_sql, server_life_sql), {names}), tables);
    return activity;
}

std::string transaction_token(Link& link) {
    return link.query(formatted("SELECT pg_current_xact_id() || ' ' || {}", server_life_sql))
        .at(0)
        .text(0);
}

std::optional<bool> committed(Link& link, const std::string& token) {
    const Strings parts = split(token, ' ');
    const Row row = link.query(formatted("SELECT CASE WHEN $1::xid8 < pg_current_xact_id() THEN "
                                         "pg_xact_status($1::xid8) "
                                         "ELSE 'aborted' END, {} = $2",
                                         server_life_sql),
                               parts)
                        .at(0);
    if (row.text(0) == "aborted") return false;
    // After a crash, the id of a lost transaction may have gone to another.
    return row.text(0) == "committed" && row.flag(1) ? std::optional(true) : std::nullopt;
}

}  // namespace rowhaul::postgres
