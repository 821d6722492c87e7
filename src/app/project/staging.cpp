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

/// SQLite takes any number in such a column, where DuckDB needs one type.
bool has_no_type(const Column& column) {
    const Type& declared = *column.type.element;
    return declared.kind == rowhaul::Kind::dynamic ||
           (declared.kind == rowhaul::Kind::decimal && declared.precision == 0);
}

/// Those to carry over.
Strings choose_staged_tables(TargetCatalog& sqlite, Strings& notes) {
    Strings chosen;
    for (const Relation& relation : sqlite.list({}).relations) {
        const std::string& name = relation.name.name;
        if (name.starts_with(helper_prefix)) continue;
        if (relation.form == Relation::Form::view) {
            notes.push_back("not carried over: view " + name);
            continue;
        }
        const Table table = sqlite.describe(relation.name);
        if (std::ranges::any_of(table.columns, has_no_type) && sqlite.has_rows(table) == false) {
            notes.push_back(
                formatted("not carried over: table {}, which is empty and has columns without a "
                          "type; make it anew",
                          name));
            continue;
        }
        chosen.push_back(name);
        for (const Column& column : table.columns) {
            if (!column.type.collation.empty())
                notes.push_back("not carried over: " + label(table, column, "collation"));
            if (has_no_type(column))
                notes.push_back(
                    formatted("column {}.{} now has the type of its present values, to which "
                              "DuckDB's own SQL rounds others",
                              name, column.name));
        }
    }
    return chosen;
}

/// Returns notes on what is not as it was.
Strings carry_over(const std::string& from, const std::string& to, const Cancellation& stop) {
    Sessions old({nullptr, open_target({.target = from})}, stop);
    const auto sqlite = old.open_target();
    Strings notes;
    const JobSpec job{.source = from,
                      .target = to,
                      .tables = choose_staged_tables(*sqlite->part<TargetCatalog>(), notes)};
    StateChanges state;
    for (const auto* kind : {cursor_kind, sync_kind, sync_table_kind})
        extend(state.stored, sqlite->state().rows(kind, ""));

    Observer nobody;
    const Report copied = job.tables.empty() ? Report() : copy(job, nobody, stop.token());
    // Its advice is for a load.
    if (copied.status != Status::ok)
        throw Error(copied.error_kind, copied.error.substr(0, copied.error.rfind("; ")));
    Sessions fresh({nullptr, open_target(job)}, stop);
    const auto duckdb = fresh.open_target();
    duckdb->state().create("");
    duckdb->state().write(state);
    for (const std::string& what : copied.left_behind) notes.push_back("not carried over: " + what);
    return notes;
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
    const auto remove_part = [&] {
        for (const std::string& left : {log, part}) std::filesystem::remove(left);
    };
    Strings notes;
    try {
        remove_part();
        notes = carry_over(old, part, stop);
        if (std::filesystem::exists(log)) fail("DuckDB could not finish the new file");
    } catch (const Error& error) {
        remove_part();
        fail(error.kind(),
             "carrying {0} over to DuckDB: {1}; mend that with sqlite3, or keep SQLite with "
             "`staging: {2}` "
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
