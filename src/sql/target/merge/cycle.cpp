#include "sql/target/merge/cycle.hpp"

#include "base/fail.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {
namespace {

using Tables = std::span<StagedRows* const>;

/// Rejects the rows whose parent is neither in the target nor on its way there.
std::uint64_t refuse_orphans(Connection& target, Tables tables, StagedRows& child,
                             const ForeignKey& key) {
    const Dialect& dialect = target.dialect();
    std::string from = child.name() + " _c";
    std::string condition = dialect.is_orphan(key, key.parent, dialect.share_lock());
    const auto parent = std::ranges::find(
        tables, key.parent, [](const StagedRows* rows) { return rows->table().plan.target.name; });
    const bool incoming =
        parent != tables.end() && (*parent)->table().plan.writes_all(key.parent_columns);
    // A copy of the keys: MySQL cannot name a temporary table twice in a statement.
    const TableName keys{"", std::string(helper_prefix) + "keys"};
    const bool copies = incoming && dialect.sql_traits.temporary_tables;
    const std::string columns = dialect.list(key.parent_columns);
    if (copies) {
        const Table& table = (*parent)->table().plan.target;
        target.execute(dialect.create_staging(
            keys,
            collect(key.parent_columns, [&](const std::string& name) { return *table.find(name); }),
            true));
        target.execute(formatted("INSERT INTO {} SELECT {}, {} FROM {}", dialect.qualified(keys),
                                 columns, position_column, (*parent)->name()));
    }
    if (incoming) {
        from += formatted(" LEFT JOIN (SELECT DISTINCT {} FROM {}) _k ON {}", columns,
                          copies ? dialect.qualified(keys) : (*parent)->name(),
                          dialect.matching("_k", key.parent_columns, "_c", key.columns));
        condition += " AND " + dialect.is_null("_k." + dialect.quote(key.parent_columns[0]));
    }
    const std::uint64_t refused = child.refuse(
        formatted("SELECT _c.{} FROM {} WHERE {}", position_column, from, condition),
        {ErrorKind::orphan,
         formatted("it refers to a row that table {} does not have", shown(key.parent)),
         key.columns[0]});
    if (copies) target.execute(dialect.drop_temporary(keys));
    return refused;
}

bool refuse_all_orphans(Connection& target, Tables tables) {
    std::uint64_t total = 0;
    // A rejected row may be another's parent.
    for (std::uint64_t refused = 1; refused > 0; total += refused) {
        refused = 0;
        for (StagedRows* child : tables) {
            const TablePlan& plan = child->table().plan;
            for (const ForeignKey& key : plan.target.foreign_keys) {
                if (plan.writes_all(key.columns))
                    refused += refuse_orphans(target, tables, *child, key);
            }
        }
    }
    return total > 0;
}

std::vector<std::uint64_t> insert_all(Connection& target, Tables tables) {
    const Strings inserts =
        collect(tables, [](const StagedRows* rows) { return rows->insert_sql(""); });
    while (true) {
        if (target.dialect().can.cycles == CycleLoading::unchecked)
            refuse_all_orphans(target, tables);
        std::vector<std::uint64_t> inserted;
        const auto failure =
            try_step(target, [&] { inserted = execute_together(target, inserts); });
        if (!failure) return inserted;
        const bool mended =
            failure->kind() == ErrorKind::orphan
                ? refuse_all_orphans(target, tables)
                : failure->blames_a_row() &&
                      std::ranges::any_of(tables, &StagedRows::refuse_first_offender);
        if (!mended) throw Error(*failure);
    }
}

}  // namespace

void apply_cycle(Connection& target, Tables tables) {
    std::vector<std::uint64_t> inserted;
    without_key_checks(target, [&] { inserted = insert_all(target, tables); });
    // Last, since a changed row may refer to a new one.
    for (std::size_t i = 0; i < tables.size(); ++i) tables[i]->apply_updates(inserted[i]);
}

void without_key_checks(Connection& target, const std::function<void()>& work) {
    const Dialect& dialect = target.dialect();
    const bool unchecked = dialect.can.cycles == CycleLoading::unchecked;
    if (unchecked) target.execute_if_any(dialect.check_foreign_keys(false));
    work();
    if (unchecked) target.execute_if_any(dialect.check_foreign_keys(true));
}

std::vector<std::uint64_t> execute_together(Connection& target, const Strings& statements) {
    if (statements.size() <= 1 || target.dialect().can.cycles == CycleLoading::unchecked) {
        return collect(statements, [&](const std::string& sql) { return target.execute(sql); });
    }
    Strings parts;
    Strings counts;
    for (const std::string& sql : statements) {
        counts.push_back(formatted("(SELECT count(*) FROM _w{})", parts.size()));
        parts.push_back(formatted("_w{} AS ({} RETURNING 1)", parts.size(), sql));
    }
    const Row row =
        target.query(formatted("WITH {} SELECT {}", join(parts, ", "), join(counts, ", "))).at(0);
    return collect(row.cells, [](const auto& cell) {
        return static_cast<std::uint64_t>(to_integer(*cell).value());
    });
}

}  // namespace rowhaul
