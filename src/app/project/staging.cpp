#include "app/project/staging.hpp"

#include <sys/stat.h>

#include "api/target_parts.hpp"
#include "app/project/addresses.hpp"
#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "base/table_locks.hpp"
#include "base/url.hpp"
#include "commands/copy/copy.hpp"
#include "connectors/registry.hpp"

namespace rowhaul::project {
namespace {

/// In a folder of its own, since DuckDB's log and spilled rows would not get the file's rights.
std::filesystem::path duckdb_file(const std::filesystem::path& project_file) {
    return std::filesystem::path(".rowhaul") / "staging" /
           (project_file.stem().string() + ".duckdb");
}

std::string sqlite_file(const std::filesystem::path& project_file) {
    return project_file.stem().string() + ".staging.db";
}

/// Returns what was left behind.
Strings carry_over(const std::string& from, const std::string& to, const Cancellation& stop) {
    const JobSpec job{.source = from, .target = to};
    Sessions old({nullptr, open_target({.target = from})}, stop);
    const auto sqlite = old.open_target();
    const bool has_tables = std::ranges::any_of(
        sqlite->part<TargetCatalog>()->list({}).relations, [](const Relation& each) {
            return each.form == Relation::Form::table && !each.name.name.starts_with(helper_prefix);
        });
    StateChanges state;
    for (const auto* kind : {cursor_kind, sync_kind, sync_table_kind})
        extend(state.stored, sqlite->state().rows(kind, ""));

    Observer nobody;
    const Report copied = has_tables ? copy(job, nobody, stop.token()) : Report();
    if (copied.status != Status::ok) throw Error(copied.error_kind, copied.error);
    Sessions fresh({nullptr, open_target(job)}, stop);
    const auto duckdb = fresh.open_target();
    duckdb->state().create("");
    duckdb->state().write(state);
    return copied.left_behind;
}

}  // namespace

std::string staging_address(const std::filesystem::path& project_file) {
    const auto is_plain = [](char c) { return c != '&' && c != '%'; };
    return formatted("duckdb:///{}?wait=12h&replaces=../../{}", duckdb_file(project_file).string(),
                     percent_encoded(sqlite_file(project_file), is_plain));
}

std::optional<std::string> staged_file(const Project& project) {
    std::error_code ignored;
    for (const auto& file : {project.folder() / duckdb_file(project.file),
                             project.folder() / sqlite_file(project.file)}) {
        if (exists(file, ignored)) return file.string();
    }
    return std::nullopt;
}

Strings set_up_staging(const Project& project, const Cancellation& stop) {
    const std::filesystem::path file = project.folder() / duckdb_file(project.file);
    // Opening the file reports any fault.
    mkdir(file.parent_path().parent_path().c_str(), 0777);
    mkdir(file.parent_path().c_str(), 0700);
    if (staged_file(project).value_or(file) == file) return {};

    TableLocks lock(file);
    while (!lock.try_lock("carrying over")) stop.sleep(std::chrono::milliseconds(50));
    const std::string old = staged_file(project).value_or(file);
    if (old == file) return {};
    const std::string part = file.string() + ".part.duckdb";
    const std::string log = part + ".wal";
    Strings notes;
    try {
        for (const std::string& left : {log, part}) std::filesystem::remove(left);
        notes = collect(carry_over(old, part, stop),
                        [](const std::string& what) { return "not carried over: " + what; });
        if (std::filesystem::exists(log)) fail("DuckDB could not finish the new file");
    } catch (const Error& error) {
        fail(error.kind(),
             "carrying {0} over to DuckDB: {1}; mend that, or keep SQLite with `staging: {2}` "
             "under connections",
             old, error.what(), sqlite_file(project.file));
    }
    fail_point("carried-over");
    std::filesystem::rename(part, file);
    notes.insert(notes.begin(),
                 formatted("staging is now the DuckDB file {}, with the tables and cursors of {}; "
                           "for SQL that needs SQLite, put `staging: {}` under connections",
                           file.string(), old, sqlite_file(project.file)));
    return notes;
}

}  // namespace rowhaul::project
