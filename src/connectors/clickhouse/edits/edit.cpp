#include "connectors/clickhouse/edits/edit.hpp"

#include <ranges>

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/reader.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "pipeline/changes/editable_table.hpp"

namespace rowhaul::clickhouse {
namespace {

/// A subquery with an id for each INSERT that names the table anywhere, and is not into a helper.
std::string inserts_into(const TableName& table) {
    return formatted(
        R"((SELECT query_id FROM system.processes WHERE query_kind LIKE '%Insert%' AND match(query, {}) AND NOT match(query, '^INSERT INTO \\S*{}') )"
        "UNION ALL SELECT toString(first_update) FROM system.asynchronous_inserts WHERE {})",
        word_pattern("", table.name), helper_prefix, is_table(table, "table"));
}

}  // namespace

WriteMark write_mark(Link& link, const TableName& table) {
    const Row row =
        link
            .query(formatted(
                "SELECT max(number), sumIf(cityHash64(partition_id), filled) + (SELECT "
                "sum(cityHash64(create_table_query)) FROM system.tables WHERE {0}), "
                "countIf(startsWith(partition_id, 'patch-')) + (SELECT count() FROM "
                "system.mutations WHERE {1} AND NOT is_done) + "
                "(SELECT count() FROM system.detached_parts WHERE {1}) + (SELECT count() FROM "
                "{2}), max(parts) "
                "FROM (SELECT partition_id, max(greatest(max_block_number, toInt64(data_version))) "
                "AS number, sum(rows) > 0 AS filled, count() AS parts "
                "FROM system.parts WHERE {1} AND active GROUP BY partition_id)",
                is_table(table), is_table(table, "table"), inserts_into(table)))
            .at(0);
    return {row.integer(0), row.text(1), row.integer(2) > 0, row.integer(3)};
}

Strings partitions_of(Link& link, const TableName& table) {
    return first_cells(link.query(
        formatted("SELECT DISTINCT partition_id FROM system.parts WHERE {} AND active AND rows > 0",
                  is_table(table, "table"))));
}

void alter_partitions(Link& link, const std::string& table, const Strings& ids,
                      std::string_view before, const std::string& after) {
    const auto command = [&](const std::string& id) {
        return formatted("{} PARTITION ID {} {}", before, quote_text(id), after);
    };
    for (const auto some : ids | std::views::chunk(500))
        link.execute(formatted("ALTER TABLE {} {}", table, join(some, ", ", command)));
}

Strings running_inserts(Link& link, const TableName& table) {
    return first_cells(link.query("SELECT query_id FROM " + inserts_into(table)));
}

std::string Edit::goes() const {
    if (key.columns.empty()) return condition;
    const std::string by_key = formatted("{} AND {}", key.is_in(helper_sql("gone")), scope);
    return condition == "0" ? by_key : formatted("({} OR ({}))", by_key, condition);
}

void delete_where(Link& link, const StoredTable& like, const TableName& table,
                  const std::string& condition) {
    // The lighter statement only marks the rows, which a projection would not see.
    const bool is_light = like.engine().ends_with("MergeTree") && !like.has_clause("PROJECTION");
    const auto started = std::chrono::steady_clock::now();
    try {
        link.execute(formatted("{} {} {}WHERE {}", is_light ? "DELETE FROM" : "ALTER TABLE",
                               qualified_name(table), is_light ? "" : "DELETE ", condition));
    } catch (const ServerError& error) {
        // It would keep every later one from running.
        if (error.is(Code::unfinished))
            tidy_up(link, [&](Link& other) {
                const auto taken = std::chrono::ceil<std::chrono::seconds>(
                    std::chrono::steady_clock::now() - started);
                other.execute(
                    formatted("KILL MUTATION WHERE {} AND latest_fail_reason != '' AND create_time "
                              ">= now() - {}",
                              is_table(table, "table"), taken.count()));
            });
        throw;
    }
    fail_point("rows-deleted");
}

void delete_gone(Link& link, const Edit& edit, const StoredTable& stored, const TableName& table) {
    if (edit.condition == "1") return link.execute("TRUNCATE TABLE " + qualified_name(table));
    if (edit.condition != "0") delete_where(link, stored, table, edit.condition);
    if (edit.key.columns.empty()) return;
    // The keys are part of the statement, since a replica may lack the table that has them. It
    // then goes through Keeper, which takes a megabyte.
    const std::size_t most_bytes = stored.is_local_merge_tree() ? 8 * mebibyte : 256 * kibibyte;
    const auto columns = columns_named(stored.table.columns, edit.key.columns);
    const std::string gone = edit.helper_sql("gone");
    const Row size =
        link.query(formatted("SELECT count(), sum(byteSize({})) FROM {}", name_list(columns), gone))
            .at(0);
    const std::uint64_t rounds = size.integer(0) == 0 ? 0 : size.integer(1) / most_bytes + 1;
    const NativeWriter writer(columns);
    for (std::uint64_t round = 0; round < rounds; ++round) {
        Bytes blocks;
        const std::string share = rounds == 1 ? ""
                                              : formatted(" WHERE cityHash64({}) % {} = {}",
                                                          edit.key.value(), rounds, round);
        for (const auto reader = read_columns(link, columns, gone + share);
             const auto keys = reader->next();)
            writer.write(*keys, blocks);
        if (blocks.size() > 0)
            delete_where(
                link, stored, table,
                // A trial run would take as long as the deleting, and can find no fault here.
                formatted("{} AND {} SETTINGS validate_mutation_query = 0",
                          edit.key.is_in(inline_rows(columns, blocks.view())), edit.scope));
    }
}

void drop_helpers(Link& link, const std::string& database, const std::string& prefix) {
    for (const std::string& name : tables_starting(link, database, prefix))
        link.execute("DROP TABLE IF EXISTS " + qualified_name({database, name}));
}

}  // namespace rowhaul::clickhouse
