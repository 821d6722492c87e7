#include "pipeline/inspector.hpp"

#include "api/source_parts.hpp"
#include "base/fail.hpp"
#include "pipeline/transforms/transforms.hpp"
#include "plan/helper_names.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

/// The job's own SQL, as far as it may read other tables than the chosen ones.
std::vector<Scan> queries_of(const JobSpec& job, const PlanInput& input) {
    std::vector<Scan> queries;
    for (const TableInput& table : input.tables) {
        if (job.query.empty() && job.where.empty() && !table.own_job) continue;
        const JobSpec own = job_of_table(job, table.own_job);
        if (own.query.empty() && !lower(own.where).contains("select")) continue;
        queries.push_back({{.name = table.source.name}, own.query, own.where, own.params});
    }
    return queries;
}

void note_children(Table& table) {
    std::set<TableName> included;
    for (const Child& child : table.children) {
        if (!child.is_included || !included.insert(child.name).second || !child.adds_columns)
            continue;
        table.uncopied.push_back(formatted("the columns that table {} adds to {}",
                                           shown(child.name), shown(table.name)));
    }
    if (included.empty()) return;
    table.remarks.push_back(
        formatted("the rows of source table {} include those of {}{}, by inheritance",
                  shown(table.name), shown(*included.begin()),
                  included.size() == 1 ? "" : formatted(" and {} more", included.size() - 1)));
}

bool is_worth_sampling(const TablePlan& table, const Budget& budget) {
    const auto is_dynamic = [](const Column& column) { return column.type.kind == Kind::dynamic; };
    // A condition could leave the ends with no rows.
    return !table.exists && !table.source.is_filtered() && budget.is_large(table.source_table) &&
           std::ranges::all_of(table.undecided, is_dynamic);
}

/// Only its rows name the columns of a JSON file.
void borrow_columns(TableInput& table, const JobSpec& job) {
    if (!table.target) {
        fail(
            "table {} of the source has no rows, and so no columns; create it in the target, or "
            "leave it out with --exclude",
            shown(table.source.name));
    }
    // As a command that has failed leaves its pipe or file.
    if (!table.source.estimated_rows && (job.mode == Mode::replace || looks_for_deletes(job)) &&
        table.has_rows != false) {
        fail(
            "the source of table {} holds nothing at all, so its rows are not replaced; check what "
            "made it, or give [] to empty the table",
            shown(table.target_name));
    }
    for (const Column& column : table.target->columns) {
        const bool is_ours = column.name == table.target->end_column ||
                             (job.mode == Mode::history && column.name == valid_from_column);
        if (!is_ours)
            table.source.columns.push_back({column.name, {.kind = Kind::text, .native = "text"}});
    }
    if (maps_run(job, "file"))
        table.source.columns.push_back({file_column, table.source.columns[0].type});
}

}  // namespace

Inspector::Inspector(const JobSpec& job, Sessions& sessions, const PlanOptions& options,
                     const TableFilter& takes)
    : job_(job), sessions_(sessions) {
    std::tie(source_, target_) = sessions.open_both();
    catalog_ = target_->part<TargetCatalog>();
    if (job.query.empty()) {
        const Inventory& inventory = listed_ =
            in_context("source", [&] { return source_->list(schemas_named(job)); });
        sources_ = options.allows_unmatched
                       ? choose_tables(job, inventory, [](const std::string&) { return true; })
                       : choose_tables(job, inventory);
        own_jobs_ = find_own_jobs(job, inventory, sources_);
        if (job.tables.empty()) uncopied_ = inventory.others;
        for (const Relation& relation : inventory.relations) {
            if (job.tables.empty() && relation.form == Relation::Form::table &&
                !relation.obstacle.empty())
                unread_.push_back(
                    formatted("table {}: {}", shown(relation.name), relation.obstacle));
        }
        if (sources_.empty()) notes_.emplace_back("the source has no table that this user can see");
        if (sources_.size() > 1 && !job.into.empty())
            fail("--into takes one table, and {} are chosen; use --table or --into-schema",
                 sources_.size());
    }
    input_.emplace(source_->types(), target_->types(), list_targets());
    if (!job.work_schema.empty()) input_->work_schema = schema_in_target(job.work_schema);
    input_->options = options;
    input_->command = command_id(job, sessions.ends().source->name());
    const std::vector<TableName> named = job.query.empty() ? sources_ : std::vector<TableName>(1);
    const auto targets = input_->naming.names_for(named);
    for (std::size_t i = 0; i < named.size(); ++i) {
        if (job.query.empty() && source_->place_of(named[i]) == target_->place_of(targets[i])) {
            fail("source and target are the same table, {}; give the copy another name with --into",
                 shown(named[i]));
        }
        input_->tables.push_back({.source = {.name = named[i]}, .target_name = targets[i]});
        if (own_jobs_.contains(named[i])) input_->tables.back().own_job = own_jobs_.at(named[i]);
    }
    chosen_ = {named.begin(), named.end()};
    chosen_targets_ = {targets.begin(), targets.end()};
    if (!takes) return;
    // Only now, since a table's name may depend on those of the others.
    keep_only(takes);
}

void Inspector::keep_only(const TableFilter& takes) {
    std::erase_if(input_->tables,
                  [&](const TableInput& table) { return !takes(table.source.name); });
    std::erase_if(sources_, [&](const TableName& table) { return !takes(table); });
}

bool Inspector::has_other_tables() const {
    const auto now = choose_tables(job_, source_->list(schemas_named(job_)),
                                   [](const std::string&) { return true; });
    return std::set(now.begin(), now.end()) != chosen_;
}

std::string Inspector::schema_in_target(const std::string& schema) const {
    return catalog_ == nullptr ? schema : catalog_->canonical_schema(schema);
}

TableNaming Inspector::list_targets() {
    const auto schema_of = [&](const JobSpec& job) -> std::optional<std::string> {
        if (job.into_schema.empty()) return std::nullopt;
        return schema_in_target(job.into_schema);
    };
    const auto schema = schema_of(job_);
    Strings schemas{job_.into_schema, job_.work_schema};
    for (const JobSpec& own : job_.table_jobs) {
        if (!std::ranges::contains(schemas, own.into_schema)) schemas.push_back(own.into_schema);
    }
    if (catalog_ != nullptr)
        existing_ = in_context("target", [&] { return catalog_->list(schemas); });
    TableNaming naming(job_, source_->types().can, target_->types().can, existing_, schema);
    for (const auto& [source, own] : own_jobs_)
        naming.name_apart(source, job_.table_jobs[own], schema_of(job_.table_jobs[own]));
    return naming;
}

void Inspector::describe_target(TableInput& table) {
    in_context("table " + shown(table.target_name) + " of the target", [&] {
        table.target = catalog_->describe(table.target_name);
        table.target->include_children(chosen_targets_);
        table.has_rows = catalog_->has_rows(*table.target);
        const std::string end =
            end_column_of(table.own_job ? job_.table_jobs[*table.own_job] : job_);
        if (const auto place = match_name(end, collect(table.target->columns, &Column::name)))
            table.target->end_column = table.target->columns[*place].name;
    });
}

void Inspector::describe_targets() {
    // Again: a load that held the lock until just now may have made a table.
    input_->naming = list_targets();
    Strings schemas;
    for (TableInput& table : input_->tables) {
        if (!exists(table.target_name)) {
            if (!std::ranges::contains(schemas, table.target_name.schema))
                schemas.push_back(table.target_name.schema);
            continue;
        }
        describe_target(table);
    }
    const auto may_alter = [](const JobSpec& job) {
        return job.add_columns || job.on_schema_change || job.deletes == Deletes::mark;
    };
    if (catalog_ != nullptr &&
        (!schemas.empty() || input_->options.expects_more_rows || any_job(job_, may_alter)))
        input_->names = catalog_->names(schemas);
    // An interrupted run of this command chose them, and they are its own to use again.
    for (const UnpublishedObject& object : existing_.unpublished) {
        if (object.command == input_->command) input_->names.remove(object.name);
    }
    input_->casts.clear();
    resolve_casts(std::nullopt);
    for (std::size_t own = 0; own < job_.table_jobs.size(); ++own) resolve_casts(own);
}

void Inspector::resolve_casts(std::optional<std::size_t> own_job) {
    const JobSpec& job = own_job ? job_.table_jobs[*own_job] : job_;
    for (const ColumnRule& rule : job.map) {
        if (rule.cast.empty()) continue;
        const Type type = in_context("--map: the cast of " + rule.target,
                                     [&] { return target_->resolve_type(rule.cast); });
        input_->casts.push_back(
            {.from = rule.target, .to = type, .own_job = own_job, .of_map = true});
    }
    for (const auto& [from, type] : job.casts) {
        Cast cast{
            from, from,
            in_context("--cast " + from + "=" + type, [&] { return target_->resolve_type(type); }),
            own_job};
        const auto in_type = [](char c) {
            return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                   std::string_view(" _(),[]").contains(c);
        };
        try {
            if (auto* sql = source_->part<QuerySource>();
                sql != nullptr && std::ranges::all_of(from, in_type))
                cast.from_type = sql->resolve_type(from).native;
        } catch (const Error& error) {
            if (error.is_outside_fault()) throw;
        }
        input_->casts.push_back(std::move(cast));
    }
}

Table Inspector::describe_source(Source& reader, const TableName& name) const {
    if (job_.query.empty()) {
        Table table = in_context("table " + shown(name) + " of the source",
                                 [&] { return reader.describe(name); });
        table.include_children(chosen_);
        note_children(table);
        return table;
    }
    return {.columns = in_context("--query", [&] {
                return reader.part<QuerySource>()->describe(job_.query, job_.params);
            })};
}

void Inspector::note_round_trip(std::chrono::nanoseconds took) {
    is_distant_ = took > std::chrono::milliseconds(4);
}

bool Inspector::is_worth_more_readers(const Budget& budget) {
    if (input_->options.has_many_writers || is_split_by_hand(job_) || sources_.size() > 1)
        return true;
    // Far away, finding out a table's size would take about as long as connecting.
    return sources_.size() == 1 &&
           (is_distant_ || budget.is_large(describe_source(*source_, sources_[0])));
}

void Inspector::look_at_activity() {
    if (!has_cursor(job_)) return;
    activity_ =
        in_context("source", [&] { return source_->part<CursorSource>()->activity(sources_); });
}

void Inspector::describe_sources_in_target() {
    input_->options.one_database = true;
    readers_ = {source_};
    look_at_activity();
    for (TableInput& table : input_->tables)
        table.source = describe_source(*source_, table.source.name);
}

void Inspector::describe_sources(const Budget& budget, bool in_parallel, const TakeSnapshot& take) {
    input_->options.one_database = false;
    readers_ = {source_};
    if (in_parallel && budget.jobs > 1 && is_worth_more_readers(budget))
        extend(readers_, sessions_.open_sources(budget.jobs - 1));
    look_at_activity();
    in_context("source", [&] {
        const bool also_target =
            !job_.dry_run && (source_->place_of({}) == target_->place_of({}) || may_execute(job_));
        const SnapshotRequest request{.tables = sources_,
                                      .lock = job_.lock_source,
                                      .also_target = also_target,
                                      .queries = queries_of(job_, *input_)};
        const Snapshot snapshot =
            take ? take(readers_, request) : sessions_.ends().source->snapshot(readers_, request);
        readers_.resize(snapshot.readers);
        extend(notes_, snapshot.notes);
    });
    sessions_.for_each(input_->tables.size(), readers_, [&](std::size_t number, Source& reader) {
        Table& table = input_->tables[number].source;
        table = describe_source(reader, table.name);
    });
    for (TableInput& table : input_->tables) {
        if (table.source.lines && table.source.columns.empty())
            borrow_columns(table, job_of_table(job_, table.own_job));
    }
}

void Inspector::profile(const Plan& plan, const Budget& budget, Observer& observer,
                        bool may_sample) {
    struct Task {
        std::size_t table;
        Scan rows;
    };
    std::vector<Task> tasks;
    for (std::size_t i = 0; i < plan.tables.size(); ++i) {
        const TablePlan& table = plan.tables[i];
        if (table.undecided.empty()) continue;
        Scan rows = table.source;
        rows.table.columns = table.undecided;
        rows.whole_rows = false;
        rows.is_preview = true;
        const bool samples = may_sample && is_worth_sampling(table, budget);
        const Split split = samples || (readers_.size() > 1 && table.reads_chunks())
                                ? split_rows(*readers_[0], table.source_table, rows, "",
                                             samples ? budget.shared_among(50) : budget)
                                : Split();
        input_->tables[i].is_sampled = samples && split.chunks() > 4;
        for (std::size_t chunk = 0; chunk < split.chunks(); ++chunk) {
            if (!input_->tables[i].is_sampled || chunk == 0 || chunk == split.bounds.size())
                tasks.push_back({i, rows.chunk(split, chunk)});
        }
    }
    std::mutex mutex;
    sessions_.for_each(tasks.size(), readers_, [&](std::size_t number, Source& source) {
        const auto& [table, rows] = tasks[number];
        observer.entered(table, Stage::profiling);
        const auto& columns = rows.table.columns;
        std::vector<Profile> profiles(columns.size());
        in_context("table " + shown(input_->tables[table].target_name) + ": reading the source",
                   [&] {
                       // Small enough to stay in the cache.
                       const auto reader =
                           plan.tables[table].read(source, rows, {500, budget.batch.bytes});
                       while (const auto batch = reader->next()) {
                           for (std::size_t i = 0; i < columns.size(); ++i)
                               profiles[i].add(columns[i].type, (*batch)[i]);
                       }
                   });
        const std::scoped_lock lock(mutex);
        for (std::size_t i = 0; i < columns.size(); ++i)
            input_->tables[table].profiles[columns[i].name].merge(profiles[i]);
    });
}

void Inspector::release_source() {
    const Sources readers = std::exchange(readers_, {});
    sessions_.for_each(readers.size(), readers, [&](std::size_t, Source& reader) {
        try {
            reader.end_snapshot();
        } catch (const Error&) {
            // Everything has been read.
            sessions_.check();
        }
    });
}

}  // namespace rowhaul
