#include <ranges>

#include "api/source_parts.hpp"
#include "app/project/addresses.hpp"
#include "app/project/file/keys.hpp"
#include "app/server/api/inherited.hpp"
#include "app/server/api/lookup.hpp"
#include "connectors/registry.hpp"
#include "pipeline/report_json.hpp"
#include "plan/job_rules.hpp"
#include "plan/naming.hpp"

namespace rowhaul::server {
namespace {

using options::Value;
using project::Runnable;

/// Each takes a few queries.
constexpr std::size_t max_described_tables = 200;

struct Listed {
    /// What its settings are saved under.
    std::string label;
    JobSpec job;
    /// In the source, once that has been asked.
    TableName name;
    Strings columns;
};

std::string revision_of(const project::Saved& saved, const std::string& name) {
    project::Saved own;
    if (saved.tables.contains(name)) own.tables[name] = saved.tables.at(name);
    if (saved.jobs.contains(name)) own.jobs[name] = saved.jobs.at(name);
    return formatted("{:016x}", hash_of(to_json(own)));
}

const Runnable& with_tables(const LoadedProject& loaded, const std::string& name) {
    const Runnable& runnable = loaded.runnable(name);
    if (runnable.kind == project::Kind::script)
        deny(422, "{} is a script; its loads have the settings", name);
    return runnable;
}

Strings editable_keys(const Runnable& runnable, const JobSpec& job) {
    const unsigned use =
        runnable.kind == project::Kind::sync ? options::for_sync : options::for_copy;
    const bool has_tables = is_database(job.target);
    Strings keys = project::saved_table_keys();
    keys.emplace_back("jobs");
    std::erase_if(keys, [&](const std::string& key) {
        return (project::find_option(project::described_options(), key)->uses & use) == 0 ||
               (!has_tables && one_of(key, {"write", "on_duplicate", "write_batch_rows"}));
    });
    if (project::kind_of_address(job.target) == "http") keys.emplace_back("write_batch_rows");
    return keys;
}

Json saved_json(project::Saved saved, const std::string& name, const std::string& table) {
    std::vector<Value> values = saved.tables[name][table].items;
    if (saved.jobs.contains(name)) values.push_back(saved.jobs[name]);
    Json json = Json::object();
    for (const Value& value : values) {
        const bool is_count = value.key == "jobs" || value.key.ends_with("_rows");
        json[value.key] = is_count ? Json(to_integer(value.text).value_or(0)) : Json(value.text);
    }
    return json;
}

/// Those that can be told without the source.
std::vector<Listed> listed_tables(const JobSpec& job) {
    if (!job.query.empty()) return {{query_table(job), job}};
    std::vector<Listed> tables;
    for (const std::string& name : job.tables) {
        if (!is_glob(name)) tables.push_back({name, job_of_entry(job, name)});
    }
    return tables;
}

std::vector<Listed> source_tables(const JobSpec& job, Source& source) {
    std::vector<Listed> written = listed_tables(job);
    if (!job.query.empty()) return written;
    const Inventory inventory = source.list(schemas_named(job));
    const std::vector<TableName> chosen = choose_tables(job, inventory);
    const auto own_jobs = find_own_jobs(job, inventory, chosen);
    std::map<TableName, std::string> labels;
    for (const Listed& table : written) {
        for (const TableName& name : choose_tables({.tables = {table.label}}, inventory))
            labels.emplace(name, table.label);
    }
    std::vector<Listed> tables;
    for (const TableName& name : chosen) {
        const JobSpec& own = own_jobs.contains(name) ? job.table_jobs[own_jobs.at(name)] : job;
        const bool needs_schema = name.schema != inventory.default_schema ||
                                  (own.tables.size() == 1 && own.tables[0].contains('.'));
        labels.emplace(name, needs_schema ? name.dotted() : name.name);
        tables.push_back({labels[name], own, name});
    }
    return tables;
}

Strings columns_of(const Listed& table, Source& source) {
    const JobSpec& job = table.job;
    if (job.query.empty()) return collect(source.describe(table.name).columns, &Column::name);
    return collect(source.part<QuerySource>()->describe(job.query, job.params), &Column::name);
}

/// As users see it, and as it is saved: a name may come from a variable.
std::string shown_label(const Work& work, const Listed& table) {
    Report shown{.tables = {{.table = table.label}}};
    work.variables.hide(shown);
    return shown.tables[0].table;
}

/// The load as the project file alone has it.
std::shared_ptr<const Work> bare_work(LoadedProject loaded, const std::string& name) {
    loaded.project = with_saved(*loaded.project, {.made = loaded.project->saved.made});
    return loaded.prepare(trial_order(*loaded.project, name));
}

Response show_settings(const Call& call) {
    const std::string name = call.required("name");
    const auto loaded = call.server.workspace.current();
    const Runnable& runnable = with_tables(*loaded, name);
    const project::Saved& saved = loaded->project->saved;
    const auto work = bare_work(*loaded, name);
    const JobSpec& job = work->task.job;
    const bool has_tables = is_database(job.target);
    std::vector<Listed> tables = listed_tables(job);
    std::string obstacle = has_tables ? "" : "only a database has a bulk path";
    Json error;
    try {
        look_up(call, work->variables, [&](const Cancellation& limit) {
            Sessions sessions({open_source(job), has_tables ? open_target(job) : nullptr}, limit);
            if (has_tables) obstacle = sessions.open_target()->types().can.bulk_obstacle;
            if (!is_browsable(job.source) || !job.query.empty()) return;
            const auto source = sessions.open_source();
            tables = source_tables(job, *source);
            for (Listed& table : tables | std::views::take(max_described_tables))
                table.columns = columns_of(table, *source);
        });
    } catch (const HttpError& failure) {
        error = failure.what();
    }
    const auto table_json = [&](const Listed& table) {
        const std::string label = shown_label(*work, table);
        return Json{{"table", label},
                    {"columns", table.columns},
                    {"inherited", inherited_json(table.job, job.jobs, work->variables)},
                    {"saved", saved_json(saved, name, label)}};
    };
    return {dump({{"name", name},
                  {"kind", to_string(runnable.kind)},
                  {"revision", revision_of(saved, name)},
                  {"error", error},
                  {"bulk", {{"available", obstacle.empty()}, {"reason", or_null(obstacle)}}},
                  {"editable", editable_keys(runnable, job)},
                  {"tables", collect(tables, table_json)}})};
}

void replace_settings(project::Saved& saved, const std::string& name, const std::string& table,
                      std::vector<Value> values) {
    std::erase_if(values, [](const Value& value) { return value.shape == Value::Shape::null; });
    saved.jobs.erase(name);
    saved.tables[name].erase(table);
    for (const Value& value : values) {
        if (value.key == "jobs") {
            saved.jobs[name] = value;
            continue;
        }
        Value& entry = saved.tables[name][table];
        entry.shape = Value::Shape::map;
        entry.items.push_back(value);
    }
    if (saved.tables[name].empty()) saved.tables.erase(name);
}

const Listed& table_labelled(const std::string& label, const std::vector<Listed>& tables,
                             const Work& work) {
    const Strings labels =
        collect(tables, [&](const Listed& table) { return shown_label(work, table); });
    const auto found = std::ranges::find(labels, label);
    if (found != labels.end()) return tables[found - labels.begin()];
    deny(422, "{} takes no table {}{}", work.request.options.name, label,
         suggestion(label, labels));
}

/// Settings of a table that the load lacks would do nothing, and a wrong `split_by` would fail it.
/// The source is asked only what the project cannot tell.
void check_names(const Call& call, const std::string& name, const std::string& label,
                 const std::string& split_by) {
    const auto loaded = call.server.workspace.current();
    with_tables(*loaded, name);
    const auto work = bare_work(*loaded, name);
    const JobSpec& job = work->task.job;
    const auto is_labelled = [&](const Listed& table) {
        return shown_label(*work, table) == label;
    };
    if (!is_browsable(job.source) ||
        (split_by.empty() && std::ranges::any_of(listed_tables(job), is_labelled)))
        return;
    look_up(call, work->variables, [&](const Cancellation& limit) {
        Sessions sessions({open_source(job), nullptr}, limit);
        const auto source = sessions.open_source();
        const std::vector<Listed> tables = source_tables(job, *source);
        const Listed& table = table_labelled(label, tables, *work);
        if (split_by.empty()) return;
        const Strings columns = columns_of(table, *source);
        if (!match_name(split_by, columns))
            deny(422, "split_by names {}, which is not a column{}", split_by,
                 suggestion(split_by, columns));
    });
}

Response save_settings(const Call& call) {
    const Body body(call.request, {"name", "table", "saved", "revision"});
    const std::string name = body.required("name");
    const std::string table = body.required("table");
    if (body.find("saved") == nullptr) deny(400, "the body needs `saved`");
    const std::vector<Value> values = body.members("saved");
    const Value* split_by = body.find("saved")->find("split_by");
    const auto is_set = [](const Value& value) { return value.shape != Value::Shape::null; };
    // Those of a table that is gone can still be removed.
    if (std::ranges::any_of(values, is_set))
        check_names(call, name, table,
                    split_by != nullptr && is_set(*split_by) ? split_by->text : "");
    const auto change = [&](const LoadedProject& loaded, project::Saved& saved) {
        const bool is_sync = with_tables(loaded, name).kind == project::Kind::sync;
        if (!one_of(body.text("revision"), {"", revision_of(saved, name)}))
            deny(409, "someone else has changed the settings of {}; read them again", name);
        if (!is_sync && body.find("saved")->find("cdc_write") != nullptr)
            deny(422, "only a sync has cdc_write");
        replace_settings(saved, name, table, values);
    };
    const auto loaded = call.server.workspace.save(name, change);
    return {dump({{"revision", revision_of(loaded->project->saved, name)}})};
}

}  // namespace

Routes settings_routes() {
    return {{"GET", "/api/table-settings", Role::viewer, show_settings},
            {"PUT", "/api/table-settings", Role::administrator, save_settings}};
}

}  // namespace rowhaul::server
