#include "plan/route.hpp"

#include "base/format.hpp"

namespace rowhaul {
namespace {

/// Its rows go to a table that has none.
bool starts_empty(const TablePlan& table) {
    return !table.exists || table.has_rows == false || table.mode == Mode::replace;
}

bool wants_bulk(const JobSpec& job, const TablePlan& table) {
    return job.write == WriteStrategy::bulk ||
           (job.write == WriteStrategy::automatic && starts_empty(table));
}

bool may_refuse_rows(const Table& table) {
    return table.primary_key || !table.checks.empty() || !table.foreign_keys.empty() ||
           std::ranges::any_of(table.indexes, &Index::unique);
}

Route usual_route(const JobSpec& job, const Capabilities& target, const TablePlan& table,
                  bool cyclic) {
    const bool may_repeat = !table.key.empty() && !table.keys_are_distinct;
    const bool settles = may_repeat && (table.rule != DuplicateRule::error || job.max_rejects > 0);
    if (!table.exists)
        return settles || !job.replace_where.empty() ? Route::kept_staging : Route::new_table;
    if (table.mode == Mode::replace) return Route::kept_staging;
    if (target.stages_bulk && wants_bulk(job, table)) return Route::temporary_staging;
    // In the table itself, checks could not tell the new rows from others, or take them back.
    if (!job.checks.empty() && (table.has_rows != false || job.commit == CommitScope::batch ||
                                !table.target.transactional || !table.target.triggers.empty()))
        return Route::temporary_staging;
    // Such a check fails on the first night as on any other.
    if (table.unwritten_in(join(job.checks, " ")) != nullptr) return Route::temporary_staging;
    // There, taking back a refused row means writing all before it again.
    if (!target.savepoints && may_refuse_rows(table.target)) return Route::temporary_staging;
    // The query may read this very table, and would keep the new column out until it has ended.
    if (!table.added.empty() && !table.source.query.empty()) return Route::temporary_staging;
    // A user who may only insert gets the rows in the source's order.
    const bool staged_for_cycle = cyclic && table.has_rows.has_value();
    const bool meets_rows =
        table.has_rows != false && (table.rule != DuplicateRule::error || table.cursor);
    const bool repeats = may_repeat && table.rule != DuplicateRule::error;
    return meets_rows || repeats || table.checks_key_itself || staged_for_cycle
               ? Route::temporary_staging
               : Route::direct;
}

std::string bulk_obstacle(const PlanInput& input, const TablePlan& table) {
    if (!input.target.can.bulk_obstacle.empty()) return input.target.can.bulk_obstacle;
    if (table.exists && !table.is_staged()) {
        if (!table.target.bulk_obstacle.empty()) return table.target.bulk_obstacle;
        if (!table.target.transactional)
            return formatted("table {} is {}, which could not roll back a faulty bulk load",
                             shown(table.target.name), table.target.storage);
    }
    for (const Column& column : table.written) {
        if (!input.target.loads_in_bulk(column.type))
            return formatted("column {} ({}) goes as text", column.name, column.type.native);
    }
    return {};
}

bool has_same_type(const PlanInput& input, const Type& from, const Type& to) {
    const auto spelling = [](const Type& type) {
        return type.base.empty() ? type.native : type.base;
    };
    return input.same_engine() && input.source.passes_undecoded(from) &&
           input.target.passes_undecoded(from) && from.kind == to.kind &&
           spelling(from) == spelling(to) && from.scale == to.scale && from.infinity <= to.infinity;
}

/// Sends as much as can be without decoding it.
void pass_undecoded(const JobSpec& job, const PlanInput& input, TablePlan& table) {
    if (table.reread) return;
    using enum PlanOptions::Decoding;
    if (input.options.decodes == values) return;
    auto& read = table.source.table.columns;
    bool whole = table.constants.empty() && table.is_bulk() && input.source.can.whole_rows &&
                 !table.cursor && input.options.decodes == nothing &&
                 table.route != Route::changed_rows;
    for (std::size_t i = 0; i < read.size(); ++i) {
        const Column& written = table.written[i];
        // Staging tables take NULL everywhere, so the check must be made here.
        whole &= has_same_type(input, read[i].type, written.type) &&
                 (!table.is_staged() || written.nullable || !read[i].nullable);
    }
    // A rejected row must be readable.
    const bool shows_rows = job.max_rejects > 0 || !job.rejects.empty();
    for (std::size_t i = 0; i < read.size(); ++i) {
        Column& written = table.written[i];
        const bool is_examined =
            i == table.cursor || std::ranges::contains(table.key, written.name);
        const bool passes =
            input.target.loads_in_bulk(written.type) ? !whole && !is_examined : table.is_bulk();
        if (passes && !shows_rows && has_same_type(input, read[i].type, written.type))
            read[i].type.kind = written.type.kind = Kind::opaque;
    }
    table.source.whole_rows = whole;
}

}  // namespace

Route choose_route(const PlanInput& input, const TablePlan& table, bool cyclic) {
    const Capabilities& can = input.target.can;
    if (can.is_write_only) return Route::encoded;
    if (can.stages_in_files) return Route::data_files;
    if (can.stages_in_tables) return Route::work_table;
    if (input.options.has_many_writers && table.exists) return Route::kept_staging;
    const Route route = usual_route(table.job, can, table, cyclic);
    // Indexing a temporary table would commit the transaction.
    const bool would_commit = input.options.in_transaction && !can.transactional_ddl;
    return route == Route::temporary_staging && would_commit ? Route::kept_staging : route;
}

void reroute(const PlanInput& input, TablePlan& table, Route route) {
    table.route = route;
    if (route != Route::changed_rows) return;
    table.staging_table.schema.clear();
    if (table.source.whole_rows) pass_undecoded(table.job, input, table);
}

void choose_method(const PlanInput& input, TablePlan& table) {
    const JobSpec job = table.job;
    if (input.options.one_database && input.target.copies_within(table)) {
        table.method = WriteMethod::in_database;
        table.write_reason =
            "source and target are one database, so it runs there as INSERT ... SELECT";
        return;
    }
    table.write_reason = job.write != WriteStrategy::automatic ? "asked for"
                         : !starts_empty(table) ? "the table has rows; --write bulk is faster"
                         : !table.exists        ? "the table is new"
                         : table.mode == Mode::replace ? "a replace fills a work table"
                                                       : "the table is empty";
    if (wants_bulk(job, table)) {
        TablePlan in_bulk = table;
        in_bulk.method = WriteMethod::bulk;
        pass_undecoded(job, input, in_bulk);
        const std::string obstacle = bulk_obstacle(input, in_bulk);
        if (obstacle.empty()) {
            table = std::move(in_bulk);
            return;
        }
        table.write_reason = obstacle;
    }
    pass_undecoded(job, input, table);
    table.may_go_in_bulk = bulk_obstacle(input, table).empty() && !input.target.can.stages_bulk;
}

}  // namespace rowhaul
