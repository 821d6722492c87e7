#include "postgres/activity.hpp"

#include "core/format.hpp"
#include "values/array_literal.hpp"

namespace rowhaul::postgres {
namespace {

constexpr auto clock_sql = R"(
SELECT (extract(epoch FROM now()) * 1e6)::int8, extract(timezone FROM now())::int8,
       extract(timezone FROM now() + '2 hours')::int8, pg_is_in_recovery())";

/// Every transaction holds a lock, and every user may see the locks. Ages take a right.
constexpr auto open_sql = R"(
SELECT concat(l.pid, ' ', l.virtualtransaction),
       (extract(epoch FROM clock_timestamp() - min(a.xact_start)) * 1e6)::int8,
       coalesce(bool_or(l.mode = 'RowExclusiveLock' AND (cardinality($1::text[]) = 0 OR
                coalesce(pg_partition_root(l.relation), l.relation)::text = ANY ($1::text[]::regclass[]::text[]))), false),
       l.pid IS NULL
FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
WHERE l.locktype <> 'advisory' AND l.pid IS DISTINCT FROM pg_backend_pid()
  AND (l.pid IS NULL OR a.datname = current_database() AND a.usesysid IS NOT NULL)
GROUP BY l.pid, l.virtualtransaction)";

/// Changes when the server restarts or recovers from a crash.
constexpr auto server_life_sql =
    "concat(extract(epoch FROM pg_postmaster_start_time()), '/', "
    "extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()))";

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
    for (const Row& row : link.query(open_sql, {array_literal(collect(tables, name))})) {
        activity.open.push_back({row.text(0), to_integer(row.text(1)), row.flag(2), row.flag(3)});
    }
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
