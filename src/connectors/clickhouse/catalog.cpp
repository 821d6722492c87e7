#include "connectors/clickhouse/catalog.hpp"

#include "base/background.hpp"
#include "base/fail.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "data/alteration.hpp"
#include "data/expressions/defaults.hpp"

namespace rowhaul::clickhouse {
namespace {

/// From a name, a type, a kind of default and its expression.
Column described_column(const Row& row) {
    Column column = column_of(row.text(0), row.text(1));
    const std::string kind = row.text(2);
    column.generated = one_of(kind, {"MATERIALIZED", "ALIAS"});
    // A materialized value may rest on the clock, so a copy takes it as it is.
    if (kind == "ALIAS") column.generation = kind + " " + row.text(3);
    if (kind != "ALIAS" && !row.text(3).empty()) {
        const std::string sql = row.text(3);
        column.default_value = parse_default(
            sql.starts_with("now64(") || sql.starts_with("now(") ? "now()" : sql, sql_syntax);
        column.default_value.native = sql;
    }
    if (row.cells.size() > 4) column.comment = row.text(4);
    Type& type = column.type;
    if (type.kind == Kind::text && take_mark(column.comment, bytes_mark))
        type = {.kind = Kind::binary, .native = type.native};
    if (type.kind == Kind::instant && take_mark(column.comment, no_zone_mark))
        type.kind = Kind::timestamp;
    return column;
}

/// False if there are expressions too.
bool read_order(const std::string& sorting_key, StoredTable& stored) {
    const std::string enclosed = "(" + sorting_key + ")";
    const auto tokens = tokenize(enclosed, sql_syntax);
    bool is_plain = !sorting_key.empty();
    for (const Tokens part : is_plain ? list_items(tokens) : std::vector<Tokens>()) {
        const Tokens item = unwrapped(part);
        const std::string name = item[0].content(sql_syntax);
        const bool is_column = item.size() == 1 && stored.table.find(name) != nullptr;
        is_plain &= is_column;
        if (is_column) stored.sorted_by.push_back(name);
        if (is_plain) stored.order.push_back(name);
    }
    return is_plain;
}

void read_clauses(StoredTable& stored) {
    Table& table = stored.table;
    const auto tokens = tokenize(stored.definition, sql_syntax);
    if (!stored.engine().ends_with("MergeTree")) return;
    for (const Tokens item : list_items(tokens)) {
        if (item.size() > 3 && item[0].is("CONSTRAINT") && item[2].is("CHECK"))
            table.checks.push_back({item[1].content(sql_syntax), text_of(item.subspan(3))});
        if (item[0].is_any({"INDEX", "PROJECTION"}))
            table.uncopied.push_back(formatted("{} {} of table {}", lower(item[0].text),
                                               item[1].content(sql_syntax), table.name.name));
    }
    if (stored.has_clause("TTL")) table.uncopied.push_back("the TTL of table " + table.name.name);
    if (merges_rows(stored.engine()))
        table.remarks.push_back(formatted("source table {} is a {}, so it is read with FINAL",
                                          table.name.name, stored.engine()));
}

}  // namespace

bool StoredTable::is_local_merge_tree() const {
    return engine().ends_with("MergeTree") && !engine().starts_with("Replicated") &&
           !engine().starts_with("Shared");
}

bool StoredTable::has_tombstones() const {
    const auto tokens = tokenize(definition, sql_syntax);
    const Tokens rest =
        Tokens(tokens).subspan(std::min(find_keyword(tokens, "ENGINE") + 3, tokens.size()));
    const auto is_column = [](Tokens item) { return item[0].type != Token::Type::string; };
    return engine().contains("Replacing") && rest.size() > 2 && rest[0].is("(") &&
           !rest[1].is(")") && std::ranges::count_if(list_items(rest), is_column) == 2;
}

bool StoredTable::has_clause(std::string_view keyword) const {
    return std::ranges::contains(tokenize(definition, sql_syntax), keyword, &Token::text);
}

bool StoredTable::is_built_as(const StoredTable& other) const {
    const auto after_name = [](const std::string& sql) {
        const auto tokens = tokenize(sql, sql_syntax);
        return text_of(Tokens(tokens).subspan(find_keyword(tokens, "(")));
    };
    return after_name(definition) == after_name(other.definition);
}

std::vector<Column> StoredTable::kept_columns(Strings written) const {
    std::vector<Column> columns = table.columns;
    const auto is_computed = [&](const Column& column) {
        const std::string& sql =
            column.generation.empty() ? column.default_value.native : column.generation;
        const bool is_so =
            column.generated && std::ranges::any_of(written, [&](const std::string& name) {
                return mentions(sql, name);
            });
        if (is_so) written.push_back(column.name);
        return is_so;
    };
    while (std::erase_if(columns, is_computed) > 0) {
    }
    std::erase_if(columns, [](const Column& column) { return !column.generation.empty(); });
    return columns;
}

std::string StoredTable::obstacle_to_key(const Strings& key) const {
    for (const std::string& name : merges_rows(engine()) ? key : Strings()) {
        if (!std::ranges::contains(sorted_by, name))
            return formatted(
                "a {} whose ORDER BY lacks {}, so it would merge rows that differ in that; add the "
                "column to its ORDER BY, or name the columns of that with --key",
                engine(), name);
    }
    return {};
}

TableName in_full(const Link& link, const TableName& table) {
    return {table.schema.empty() ? link.address().database : table.schema, table.name};
}

std::string is_table(const TableName& table, std::string_view column) {
    return formatted("database = {} AND {} = {}",
                     table.schema.empty() ? "currentDatabase()" : quote_text(table.schema), column,
                     quote_text(table.name));
}

std::string word_pattern(const std::string& before, const std::string& name) {
    return formatted(R"(concat({}, '(^|\\W)', regexpQuoteMeta({}), '(\\W|$)'))", quote_text(before),
                     quote_text(name));
}

Inventory list_tables(Link& link, const Strings& databases) {
    const std::string& own = link.address().database;
    Strings names = databases;
    names.push_back(own);
    Inventory inventory;
    for (const Row& row :
         link.query(formatted("SELECT database, name, engine FROM system.tables WHERE database IN "
                              "({}) AND NOT is_temporary "
                              "AND name NOT LIKE '.inner%' AND name NOT LIKE "
                              "'\\\\_tmp\\\\_replace\\\\_%' ORDER BY database, name",
                              join(names, ", ", quote_text)))) {
        Relation relation{{row.text(0) == own ? "" : row.text(0), row.text(1)}};
        if (row.text(2).ends_with("View") || row.text(2) == "Dictionary")
            relation.form = Relation::Form::view;
        if (one_of(row.text(2), {"Kafka", "RabbitMQ", "NATS", "FileLog", "S3Queue", "AzureQueue"}))
            relation.obstacle = "it is a queue, and reading would take its rows away";
        inventory.relations.push_back(std::move(relation));
    }
    return inventory;
}

std::optional<StoredTable> find_table(Link& link, const TableName& name) {
    const bool is_old = link.traits().release < 2401;
    const Rows found = link.query(
        formatted("SELECT engine, create_table_query, partition_key, sorting_key, "
                  "arrayStringConcat(dependencies_table, '\\n'), {} "
                  "FROM system.tables WHERE {}",
                  is_old ? "'', '', NULL, NULL"
                         : "toString(uuid), comment, total_rows, total_bytes_uncompressed",
                  is_table(name)));
    if (found.empty()) return std::nullopt;
    const Row& row = found[0];
    StoredTable stored{.table = {.name = name, .comment = row.text(6), .storage = row.text(0)},
                       .uuid = row.text(5),
                       .definition = row.text(1),
                       .partition_key = row.text(2)};
    Table& table = stored.table;
    if (!row.text(4).empty()) stored.views = split(row.text(4), '\n');
    if (!row.is_null(7)) table.estimated_rows = row.integer(7);
    table.estimated_bytes = row.integer(8);
    for (const Row& column : link.query("DESCRIBE TABLE " + qualified_name(name))) {
        (column.text(2) == "EPHEMERAL" ? stored.ephemeral : table.columns)
            .push_back(described_column(column));
    }
    const bool is_marked = take_mark(table.comment, unique_key_mark);
    // Such an engine keeps one row of each key, but only within a partition.
    const bool is_unique = is_marked || (stored.engine().ends_with("ReplacingMergeTree") &&
                                         stored.partition_key.empty());
    if (read_order(row.text(3), stored) && is_unique)
        table.primary_key = index_on(stored.order, true);
    if (stored.engine().ends_with("MergeTree"))
        table.native_options = formatted(
            "{}ORDER BY {}",
            stored.partition_key.empty() ? "" : "PARTITION BY " + stored.partition_key + " ",
            row.text(3).empty()                                        ? "tuple()"
            : stored.order.size() == 1 && row.text(3).starts_with('(') ? row.text(3)
                                                                       : "(" + row.text(3) + ")");
    read_clauses(stored);
    return stored;
}

StoredTable stored_table(Link& link, const TableName& name) {
    auto found = find_table(link, name);
    if (!found) fail("there is no table {}, or this user may not see it", name.dotted());
    return std::move(*found);
}

std::string feeder_of(Link& link, const TableName& name) {
    return join(
        first_cells(link.query(formatted(
            "SELECT name FROM system.tables WHERE database IN {} AND engine IN "
            "('MaterializedView', 'Buffer', 'Distributed', 'Alias') "
            "AND if(engine = 'MaterializedView', match(create_table_query, {}), match(engine_full, "
            "{})) LIMIT 1",
            own_databases, word_pattern(R"( TO \S*)", name.name), word_pattern("", name.name)))),
        "");
}

std::string uuid_of(Link& link, const TableName& name) {
    return join(
        first_cells(link.query("SELECT toString(uuid) FROM system.tables WHERE " + is_table(name))),
        "");
}

std::string database_engine(Link& link, const std::string& database) {
    return join(first_cells(link.query("SELECT engine FROM system.databases WHERE name = " +
                                       quote_text(in_full(link, {database}).schema))),
                "");
}

std::string engine_in(Link& link, const std::string& database, const std::string& engine) {
    return database_engine(link, database) == "Replicated" ? "Replicated" + engine : engine;
}

void create_database(Link& link, const std::string& database) {
    if (database_engine(link, database).empty())
        link.execute("CREATE DATABASE IF NOT EXISTS " +
                     quote_name(in_full(link, {database}).schema));
}

Strings tables_starting(Link& link, const std::string& database, const std::string& start) {
    return first_cells(link.query(formatted(
        "SELECT name FROM system.tables WHERE database = {} AND startsWith(name, {}) ORDER BY name",
        quote_text(in_full(link, {database}).schema), quote_text(start))));
}

void await_statements(Link& link, const std::string& text) {
    // In hex, so that it does not find itself.
    const std::string running = formatted(
        "system.processes WHERE query_kind != 'Select' AND position(query, unhex('{}')) > 0",
        to_hex(text));
    while (link.count(running) > 0)
        sleep_unless_stopped(link.token(), std::chrono::milliseconds(50));
}

std::vector<Column> query_columns(Link& link, const std::string& sql) {
    return collect(link.query("DESCRIBE (" + sql + "\n)"), described_column);
}

}  // namespace rowhaul::clickhouse
