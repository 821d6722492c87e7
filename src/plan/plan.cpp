#include "plan/plan.hpp"

#include "base/fail.hpp"
#include "data/alteration.hpp"
#include "plan/casts.hpp"
#include "plan/columns.hpp"
#include "plan/helper_names.hpp"
#include "plan/job_rules.hpp"
#include "plan/new_table.hpp"
#include "plan/order.hpp"
#include "plan/redesign.hpp"
#include "plan/route.hpp"
#include "plan/widener.hpp"

namespace rowhaul {
namespace {

void choose_mode(const JobSpec& job, const PlanInput& input, TablePlan& table) {
    const bool repeats = !job.cursor.empty() || job.new_files || input.options.merges_by_default ||
                         (looks_for_deletes(job) && !input.options.expects_more_rows);
    table.mode = job.mode.value_or(!repeats            ? Mode::fresh
                                   : table.key.empty() ? Mode::append
                                                       : Mode::upsert);
    if (table.key.empty() &&
        (table.mode == Mode::history || (looks_for_deletes(job) && table.mode != Mode::replace))) {
        fail("it has no key, so {} cannot tell which rows are the same; name one with --key",
             table.mode == Mode::history ? "--mode history" : "--deletes");
    }
    table.rule = job.on_duplicate.value_or(overwrites(table.mode) ? DuplicateRule::overwrite
                                                                  : DuplicateRule::error);
    if (table.key.empty() && table.rule != DuplicateRule::error) {
        fail(
            "it has no key, so {} cannot tell which rows are the same; name one with --key, or use "
            "--mode append",
            table.mode == Mode::upsert ? "an upsert" : "--on-duplicate");
    }
    table.checks_key_itself = table.exists && !table.key.empty() && !table.has_unique_key() &&
                              (!job.key.empty() || table.cursor);
    // A parent's key does not hold across its children.
    table.keys_are_distinct &= !table.source_table.includes_children();
    if (table.mode != Mode::fresh || table.has_rows == false || input.options.allows_rows) return;
    if (!table.has_rows)
        fail(ErrorKind::permission,
             "this user may not read the target to see that it is empty; use --mode append");
    fail(
        "the target already has rows; use --mode append, upsert or replace, or another name with "
        "--into");
}

/// A replace would lose the versions and the deleted rows that the table is to keep.
void replace_gently(JobSpec& job, bool is_recopy) {
    if (job.mode == Mode::history) return;
    if (is_recopy) job.mode = Mode::replace;
    if (job.mode != Mode::replace ||
        !(is_recopy ? keeps_deleted_rows(job) : job.deletes == Deletes::mark))
        return;
    job.mode = Mode::upsert;
    job.on_duplicate = DuplicateRule::overwrite;
}

void require_values(const JobSpec& job, TablePlan& table) {
    const bool matches_keys =
        !job.key.empty() || table.is_staged() || table.rule != DuplicateRule::error;
    for (Column& column : table.written) {
        column.nullable |= column.nullable_while_loading;
        if (matches_keys && std::ranges::contains(table.key, column.name)) column.nullable = false;
    }
}

/// Only now is it known which columns take NULL.
void check_constants(TablePlan& table) {
    const std::size_t first = table.source.table.columns.size();
    for (std::size_t i = 0; i < table.constants.size(); ++i) {
        Constant& constant = table.constants[i];
        const Column& to = table.written[first + i];
        // A staged version brings the time at which the one before it ends.
        const bool is_time = to.name == table.target.end_column
                                 ? table.mode == Mode::history && table.is_staged()
                                 : table.is_stamp(to.name) && constant.type.kind == Kind::instant;
        constant = in_context("table " + shown(table.target.name), [&] {
            return is_time ? make_stamp(table.job.run.started_at, to)
                           : make_constant(constant.type, constant.text, to);
        });
    }
}

/// MySQL's bulk path would make up a value.
void check_required_columns(const TablePlan& table) {
    if (!table.exists || table.is_staged() || !table.target.triggers.empty()) return;
    // Only a row with a new key needs one.
    if (table.route == Route::work_table && table.rule == DuplicateRule::overwrite &&
        table.mode != Mode::history)
        return;
    if (const Column* column = table.lacking_column()) {
        fail(
            "table {}: column {} needs a value, and the source has none for it; give it a default, "
            "or a value with --map or in a --query",
            shown(table.target.name), column->name);
    }
}

void add_notes(const JobSpec& job, const TablePlan& table, Strings& notes) {
    const std::string name = shown(table.target.name);
    const Table& source = table.source_table;
    extend(notes, source.remarks);
    if (!source.transactional) {
        notes.push_back(formatted(
            "source table {} is {}, which has no snapshots: it is read as it is at that time, "
            "and its writers wait",
            shown(source.name), source.storage));
    }
    if (table.reread && job.dry_run) {
        notes.push_back(
            formatted("a dry run runs no transform, so it cannot show what that does to the "
                      "columns of table {}",
                      name));
    }
    if (source.hides_rows)
        notes.push_back(
            formatted("row-level security may hide rows of source table {}", shown(source.name)));
    if ((table.mode != Mode::fresh || table.reread) && !table.target.triggers.empty()) {
        notes.push_back(
            formatted("the triggers of table {} ({}) run as for any writer, and may change the "
                      "values that arrive",
                      name, join(table.target.triggers, ", ")));
    }
    if (table.exists && !table.target.transactional) {
        notes.push_back(formatted(
            "table {} is {}, which cannot roll back: a failed run may leave some rows in it", name,
            table.target.storage));
    }
    if (table.replaces_all() && table.has_rows != false && !job.where.empty()) {
        notes.push_back(
            formatted("all rows of table {} are replaced, also those that do not meet --where; "
                      "--replace-where keeps them",
                      name));
    }
    if (table.mode == Mode::append && !job.new_files && table.has_rows != false &&
        table.target.unique_keys().empty() && !table.is_staged() && !table.cursor) {
        notes.push_back(
            formatted("table {} has no key, so running this again doubles the rows", name));
    }
}

void list_cut_name(const TablePlan& table, Strings& left_behind) {
    const JobSpec& job = table.job;
    const std::string wanted =
        job.into.empty() ? target_name(table.source_table.name.name, job.names, {}) : job.into;
    const std::string& name = table.target.name.name;
    const bool is_cut = wanted.size() > name.size() && !wanted.ends_with("." + name);
    if (!table.exists && is_cut) {
        left_behind.push_back(formatted("the end of the name of table {}, which becomes {}", wanted,
                                        shown(table.target.name)));
    }
}

void check_casts(const JobSpec& job, const PlanInput& input) {
    // A cast of the whole job is there again for each table with a job of its own.
    Strings matched = job.shared_casts;
    for (const Cast& cast : input.casts) {
        const auto has_column = [&](const TableInput& table) {
            return table.has_no_rows ||
                   std::ranges::any_of(table.mapping.columns, [&](const Column& column) {
                       return applies(cast, table, column);
                   });
        };
        if (std::ranges::any_of(input.tables, has_column)) matched.push_back(cast.from);
    }
    for (const Cast& cast : input.casts) {
        if (!cast.of_map && !std::ranges::contains(matched, cast.from))
            fail("--cast {} matches no table.column and no source type", cast.from);
    }
}

Strings yielding_checks(const JobSpec& job, const PlanInput& input, const TableInput& table) {
    Strings names;
    if (!table.target || policy_of(job, table) == SchemaPolicy::stop ||
        !has_declared_types(job, table))
        return names;
    for (const Check& check : table.target->checks) {
        const auto is_same = [&](const Check& other) {
            return other.expression == check.expression ||
                   (!input.same_engine() && other.name == check.name);
        };
        if (!check.name.empty() && std::ranges::none_of(table.source.checks, is_same))
            names.push_back(check.name);
    }
    return names;
}

PlanInput with_mappings(const JobSpec& job, PlanInput input) {
    for (TableInput& table : input.tables) {
        if (table.reread) continue;
        table.mapping = in_context("table " + shown(table.target_name), [&] {
            return mapping_of(job_of_table(job, table), table, input.target.can);
        });
    }
    return input;
}

}  // namespace

std::size_t TablePlan::place_of(const std::string& written_column) const {
    return std::ranges::find(written, written_column, &Column::name) - written.begin();
}

bool TablePlan::writes_all(const Strings& columns) const {
    return std::ranges::all_of(columns, [&](const std::string& name) { return writes(name); });
}

std::vector<Column> TablePlan::compared(std::vector<Column> columns) const {
    std::erase_if(columns, [&](const Column& column) { return is_stamp(column.name); });
    return columns;
}

const Column* TablePlan::unwritten_in(const std::string& sql) const {
    const auto found = std::ranges::find_if(target.columns, [&](const Column& column) {
        return !writes(column.name) && mentions(lower(sql), lower(column.name));
    });
    return found == target.columns.end() ? nullptr : &*found;
}

std::string TablePlan::condition_context(std::string_view option, const std::string& sql) const {
    const Column* column = unwritten_in(sql);
    if (column == nullptr) return std::string(option);
    return formatted(
        "{} reads only the columns that the load writes, so put an expression of those in place of "
        "{}",
        option, column->name);
}

Strings TablePlan::version_key() const {
    Strings columns = key;
    if (!start_column.empty()) columns.push_back(start_column);
    return columns;
}

bool TablePlan::has_unique_key() const {
    return target.is_unique_on(version_key());
}

const Column* TablePlan::lacking_column() const {
    for (const Column& column : target.columns) {
        const bool fills_itself = column.nullable || column.generated || column.identity ||
                                  !column.type.base.empty() ||
                                  column.default_value.form != Default::Form::none;
        if (!fills_itself && !writes(column.name)) return &column;
    }
    return nullptr;
}

std::vector<Column> TablePlan::stored_columns() const {
    return collect(written, [&](const Column& column) { return *target.find(column.name); });
}

std::vector<Column> TablePlan::origins() const {
    std::vector<Column> columns;
    for (const Column& read : source.table.columns) {
        const Column* declared = source_table.find(read.name);
        columns.push_back(
            {written[columns.size()].name, (declared != nullptr ? *declared : read).type});
    }
    return columns;
}

Plan make_plan(const JobSpec& job, const PlanInput& found) {
    const auto shared = std::make_shared<const PlanInput>(with_mappings(job, found));
    const PlanInput& input = *shared;
    if (!input.options.is_partial) check_casts(job, input);
    Plan plan;
    plan.notes = input.source.can.remarks;
    for (const std::string& remark : input.target.can.remarks) {
        if (!std::ranges::contains(plan.notes, remark)) plan.notes.push_back(remark);
    }
    NameSpace names = input.names;
    for (const TableInput& table : input.tables) names.add(table.target_name);
    for (const TableInput& table : input.tables) {
        JobSpec own = job_of_table(job, table);
        if (own.write_batch_rows == 0) own.write_batch_rows = input.target.can.batch_rows;
        replace_gently(own, table.replaces);

        TablePlan planned{.job = own,
                          .source_table = table.source,
                          .source = {table.source, own.query, own.where, own.params},
                          .reread = table.reread,
                          .exists = table.target.has_value(),
                          .has_rows = table.has_rows};
        in_context("table " + shown(table.target_name), [&] {
            plan_columns(own, input, table, names, planned, plan);
            choose_mode(own, input, planned);
        });
        planned.work = {input.work_schema.value_or(table.target_name.schema),
                        work_table_name(table.target_name, input.command)};
        planned.widening = Widener(shared, table);
        planned.yielding_checks = yielding_checks(own, input, table);
        plan.tables.push_back(std::move(planned));
    }
    plan.order = load_order(plan.tables);
    std::vector<bool> cyclic(plan.tables.size());
    for (Group& group : plan.order) {
        // A key that only the commit checks could not name its row, so it is checked as in a cycle.
        const auto is_deferred = [](const ForeignKey& key) {
            return key.native.contains("DEFERRED");
        };
        group.cyclic |=
            input.target.can.cycles == CycleLoading::unchecked &&
            std::ranges::any_of(plan.tables[group.tables[0]].target.foreign_keys, is_deferred);
        for (const std::size_t table : group.tables) cyclic[table] = group.cyclic;
    }
    for (std::size_t i = 0; i < plan.tables.size(); ++i) {
        TablePlan& table = plan.tables[i];
        table.route = choose_route(input, table, cyclic[i]);
        table.staging_table = {table.route == Route::kept_staging ? table.work.schema : "",
                               table.work.name + "_s"};
        table.has_room = (table.exists ? table.written : table.target.columns).size() <
                         input.target.can.max_columns;
        require_values(table.job, table);
        check_constants(table);
        check_required_columns(table);
        choose_method(input, table);
        add_notes(table.job, table, plan.notes);
        list_cut_name(table, plan.left_behind);
    }
    const auto existing = std::ranges::count_if(plan.tables, &TablePlan::exists);
    if (!input.target.can.transactional_ddl && existing > 0 && existing < std::ssize(plan.tables)) {
        plan.notes.push_back(formatted(
            "{} cannot commit new and existing tables as one: the existing ones come first, and "
            "if the run stops in between, the same command finishes it",
            input.target.can.engine));
    }
    if (input.target.can.stages_in_tables && plan.tables.size() > 1) {
        plan.notes.push_back(
            formatted("{} shows a commit table by table, so for a moment a reader may see one "
                      "table ahead of another",
                      input.target.can.engine));
    }
    return plan;
}

TableReport summary(const TablePlan& table, bool dry_run) {
    TableReport report{
        .table = table.target.name.name,
        .schema = table.target.name.schema,
        .source = table.source.query.empty() ? table.source_table.name.dotted() : "query",
        .mode = std::string(to_string(table.mode)),
        .created = !table.exists,
        .write = table.runs_in_database() ? "database"
                 : table.is_bulk()        ? "bulk"
                                          : "batch",
        .write_reason = table.write_reason,
        .estimated_rows =
            !table.source.is_filtered() ? table.source_table.estimated_rows : std::nullopt};
    if (!dry_run) return report;
    for (std::size_t i = 0; i < table.written.size(); ++i) {
        const auto& columns = table.source.table.columns;
        const Column read =
            i < columns.size() ? columns[i] : Column{.type = {.native = "constant"}};
        report.columns.push_back(
            {table.written[i].name, read.type.native, table.written[i].type.native,
             std::ranges::contains(table.undecided, read.name, &Column::name)});
    }

    return report;
}

}  // namespace rowhaul
