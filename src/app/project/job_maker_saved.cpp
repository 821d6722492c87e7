#include "app/project/file/fields.hpp"
#include "app/project/job_maker.hpp"
#include "base/format.hpp"
#include "plan/job_rules.hpp"
#include "plan/naming.hpp"

namespace rowhaul::project {
namespace {

std::string without_schema(const std::string& name) {
    return name.substr(name.find('.') + 1);
}

/// Only the source could settle a match that depends on letter case or on the default schema.
bool glob_covers(const Value& glob, const std::string& table) {
    const std::string& pattern = glob.text;
    if (glob_matches(pattern, table) || glob_matches(pattern, without_schema(table))) return true;
    const bool may_cover =
        pattern.contains('.') && table.contains('.')
            ? glob_matches(lower(pattern), lower(table))
            : glob_matches(lower(without_schema(pattern)), lower(without_schema(table)));
    if (!may_cover) return false;
    throw options::BadValue(
        glob, formatted("table {0} has saved settings, and may also have those of {1}; list {0} "
                        "by its name too",
                        table, pattern));
}

}  // namespace

/// A name that comes from a variable is saved as users see it.
bool JobMaker::is_saved_as(const std::string& name, const std::string& label) const {
    return name == label || variables_.hidden(name) == label;
}

/// The entry of `tables` from which a table has its options, with its name expanded.
JobMaker::TableEntry JobMaker::entry_of(const Layers& layers, const std::string& table) {
    const Value* listed = layers.find("tables");
    const Layer entries = listed == nullptr                     ? Layer()
                          : listed->shape == Value::Shape::text ? Layer{*listed}
                                                                : listed->items;
    const auto name_of = [&](const Value& entry) {
        const Value& name = entry.shape == Value::Shape::map ? *entry.find("name") : entry;
        return name.line == 0 ? name : variables_.expanded(name, true);
    };
    for (const Value& entry : entries) {
        if (const Value name = name_of(entry); is_saved_as(name.text, table))
            return {name.text, entry.items, entries.size() == 1};
    }
    for (const Value& entry : entries) {
        const Value name = name_of(entry);
        if (entry.shape == Value::Shape::map && is_glob(name.text) && glob_covers(name, table))
            return {table, entry.items};
    }
    return {table};
}

/// A table gets a job of its own, and is not added to `tables`: the load takes what it took before.
void JobMaker::add_saved(JobSpec& job, const Runnable& load, const Layers& layers) {
    const Saved& saved = project_.saved;
    const auto tables = saved.tables.find(load.name);
    for (const auto& [table, settings] :
         tables == saved.tables.end() ? std::map<std::string, Value>() : tables->second) {
        const bool is_query = !job.query.empty();
        if (is_query && !is_saved_as(query_table(job), table)) continue;
        const TableEntry entry = is_query ? TableEntry{.is_alone = true} : entry_of(layers, table);
        Layers own = layers;
        if (!is_query)
            own.add({{.shape = Value::Shape::text, .text = entry.name, .key = "tables"}});
        own.add(entry.options);
        own.add(settings.items);
        JobSpec made{.source = job.source, .target = job.target, .state_folder = project_.folder()};
        Layer nearest = entry.is_alone ? load.options : Layer();
        extend(nearest, entry.options);
        // A saved mode may do away with the cursor, and so with its lookback.
        std::erase_if(nearest, [](const Value& value) { return value.key == "lookback"; });
        set_options(made, own, nearest);
        if (entry.is_alone) {
            job = std::move(made);
            continue;
        }
        std::erase_if(job.table_jobs,
                      [&](const JobSpec& old) { return old.tables == made.tables; });
        job.table_jobs.push_back(std::move(made));
    }
    if (const auto jobs = saved.jobs.find(load.name); jobs != saved.jobs.end())
        job.jobs = to_integer(jobs->second.text).value_or(0);
}

}  // namespace rowhaul::project
