#include "app/project/file/saved.hpp"

#include "app/project/file/fields.hpp"
#include "app/project/file/json_value.hpp"
#include "app/project/file/references.hpp"
#include "app/project/file/text_file.hpp"
#include "app/project/schedule.hpp"
#include "base/fail.hpp"
#include "data/json_text.hpp"

namespace rowhaul::project {
namespace {

namespace fs = std::filesystem;
using Entries = std::map<std::string, Value>;

constexpr auto file_version = "1";

Entries entries_of(const Value* map) {
    Entries entries;
    if (map == nullptr) return entries;
    if (map->shape != Value::Shape::map) fail(ErrorKind::usage, "{} must be an object", map->key);
    for (const Value& item : map->items) entries[item.key] = item;
    return entries;
}

Value map_of(const Entries& entries) {
    Value map{.shape = Value::Shape::map};
    for (const auto& [key, value] : entries) map.items.emplace_back(value).key = key;
    return map;
}

/// A line for each value, so that changes show well under version control.
std::string json_of(const Value& value, const std::string& indent) {
    if (value.shape == Value::Shape::list)
        return "[" + join(value.items, ", ", [](const Value& item) { return json_of(item, ""); }) +
               "]";
    if (value.shape != Value::Shape::map)
        return value.quoted ? json_string(value.text) : value.text;
    if (value.items.empty()) return "{}";
    const auto member = [inner = indent + "  "](const Value& item) {
        return formatted("{}{}: {}", inner, json_string(item.key), json_of(item, inner));
    };
    return formatted("{{\n{}\n{}}}", join(value.items, ",\n", member), indent);
}

void check_keys(const Value& map, const Strings& known) {
    for (const auto& [key, value] : entries_of(&map)) {
        if (!std::ranges::contains(known, key))
            fail(ErrorKind::usage, "there is no key {}; it takes {}", key, join(known, ", "));
    }
}

void check_value(const Value& value) {
    JobSpec scratch;
    const options::Options all = options::job_options(scratch);
    with_key(value.key, [&] { find_option(all, value.key)->set(value); });
}

Runnable made_runnable(const Project& project, const std::string& name, const Value& entry) {
    check_keys(entry, {"kind", "from", "to", "table", "into", "mode", "key", "cursor", "schedule",
                       "description"});
    const auto text = [&](const char* key) {
        const Value* value = entry.find(key);
        if (value == nullptr && one_of(key, {"kind", "from", "to", "table"}))
            fail(ErrorKind::usage, "it needs `{}`", key);
        return value == nullptr ? "" : single_text(*value);
    };
    if (!one_of(text("kind"), {"load", "sync"})) fail(ErrorKind::usage, "kind takes load or sync");
    Runnable made{.kind = text("kind") == "load" ? Kind::load : Kind::sync,
                  .name = name,
                  .description = text("description"),
                  .schedule = text("schedule"),
                  .from = Value::of(text("from")),
                  .to = Value::of(text("to")),
                  .options = {{.shape = Value::Shape::list,
                               .items = {Value::of(text("table"))},
                               .key = "tables"}},
                  .is_saved = true};
    for (const std::string& end : {made.from.text, made.to.text}) {
        if (project.connection(end) == nullptr)
            fail(ErrorKind::usage, "{}", unknown_connection(project, end));
    }
    if (made.kind == Kind::sync && !(made.schedule + text("cursor")).empty())
        fail(ErrorKind::usage, "a sync follows the log, so it takes no schedule or cursor");
    if (!made.schedule.empty()) in_context("schedule", [&] { parse_schedule(made.schedule); });
    for (const Value& item : entry.items) {
        if (one_of(item.key, {"into", "mode", "key", "cursor"}))
            check_value(made.options.emplace_back(item));
    }
    return made;
}

}  // namespace

const Strings& saved_table_keys() {
    static const Strings keys{"read_batch_rows", "write_batch_rows", "write",
                              "cdc_write",       "on_duplicate",     "mode",
                              "split_by"};
    return keys;
}

fs::path saved_file_of(const fs::path& project_file) {
    return fs::path(project_file).replace_extension(".saved.json");
}

Saved read_saved(const fs::path& project_file) {
    const fs::path file = saved_file_of(project_file);
    if (std::error_code failure; !fs::exists(file, failure) && !failure) return {};
    const std::string text = read_text_file(file);
    return in_context(file.string(), [&] {
        if (text.size() > max_saved_bytes)
            fail(ErrorKind::usage, "it is larger than {}", format_size(max_saved_bytes));
        const Value root = parse_json(text);
        if (const Value* version = root.find("version"); !version || version->text != file_version)
            fail(ErrorKind::usage, "this rowhaul reads only version {} of it", file_version);
        check_keys(root, {"version", "tables", "jobs", "made"});
        Saved saved{.jobs = entries_of(root.find("jobs")), .made = entries_of(root.find("made"))};
        for (const auto& [name, tables] : entries_of(root.find("tables")))
            saved.tables[name] = entries_of(&tables);
        return saved;
    });
}

std::string to_json(const Saved& saved) {
    Entries tables;
    for (const auto& [name, entries] : saved.tables) tables[name] = map_of(entries);
    return formatted(
        "{{\n  \"version\": {},\n  \"made\": {},\n  \"jobs\": {},\n  \"tables\": {}\n}}\n",
        file_version, json_of(map_of(saved.made), "  "), json_of(map_of(saved.jobs), "  "),
        json_of(map_of(tables), "  "));
}

void apply_saved(Project& project, Saved saved) {
    std::erase_if(project.runnables, std::mem_fn(&Runnable::is_saved));
    for (const auto& [name, entry] : saved.made) {
        // It has been moved into the project file.
        if (project.runnable(name) != nullptr) continue;
        project.runnables.push_back(
            in_context(name, [&] { return made_runnable(project, name, entry); }));
    }
    for (auto& [name, count] : saved.jobs) {
        count.key = "jobs";
        in_context(name, [&] { check_value(count); });
    }
    for (const auto& [name, tables] : saved.tables) {
        for (const auto& [table, entry] : tables) {
            in_context(formatted("{}, table {}", name, table), [&] {
                check_keys(entry, saved_table_keys());
                std::ranges::for_each(entry.items, check_value);
            });
        }
    }
    project.saved = std::move(saved);
}

}  // namespace rowhaul::project
