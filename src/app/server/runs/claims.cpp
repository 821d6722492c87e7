#include "app/server/runs/claims.hpp"

#include "app/project/addresses.hpp"
#include "base/format.hpp"
#include "base/table_locks.hpp"
#include "connectors/registry.hpp"
#include "pipeline/inspector.hpp"
#include "plan/job_rules.hpp"
#include "plan/naming.hpp"

namespace rowhaul::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Claim table_claim(const std::string& target, const TableName& table) {
    const std::string file = project::database_file(target);
    return {file.empty() ? formatted("table\n{}\n{}", target, table.dotted())
                         : formatted("table\n{}\n{}", file, lower(table.name)),
            "table " + shown(table)};
}

/// The target's tables, as far as the job spells them out.
std::vector<TableName> written_tables(const JobSpec& job) {
    if (!job.into.empty()) return {{job.into_schema, job.into}};
    std::vector<TableName> tables;
    for (const std::string& name : job.tables) {
        const JobSpec& rules = job_of_entry(job, name);
        const bool is_plain = !is_glob(name) && !name.contains('.') &&
                              rules.names == NameStyle::keep && job.exclude.empty();
        if (is_plain || !rules.into.empty())
            tables.push_back({rules.into_schema, rules.into.empty() ? name : rules.into});
    }
    return tables;
}

/// Looking into a named pipe would take rows from the run.
bool is_read_once(const JobSpec& job) {
    std::error_code ignored;
    return fs::is_other(job.source, ignored);
}

}  // namespace

Claims written_claims(const Work& work) {
    Claims claims;
    if (work.request.options.dry_run) return claims;
    work.for_each_task([&](const project::Task& task) {
        const JobSpec& job = task.job;
        if (task.moves_rows()) {
            for (const TableName& table : written_tables(job))
                claims.push_back(table_claim(job.target, table));
        }
        for (const std::string& table : task.clearing.tables)
            claims.push_back(table_claim(job.target, {"", table}));
        if (task.moves_rows() || task.kind == project::Kind::script)
            claims.push_back(
                {"name\n" + task.name, formatted("{} {}", to_string(task.kind), task.name)});
        // A load empties its rejects file.
        if (std::error_code ignored; !job.rejects.empty() && !fs::is_other(job.rejects, ignored))
            claims.push_back({"file\n" + job.rejects, "the rejects file " + job.rejects});
    });
    return claims;
}

Probe::Probe(const Work& work, const std::stop_token& cancel) : work_(work), limit_(cancel, 2s) {
    if (work.request.options.dry_run) return;
    work.for_each_task([&](const project::Task& task) {
        if (!task.moves_rows()) return;
        if (add_file_locks(task.job)) return;
        try {
            if (!is_read_once(task.job)) inspector(task.job);
        } catch (const Error&) {
            // The run will report it, unless an earlier step makes what is missing.
            return;
        }
    });
}

/// While a load writes to an SQLite file, the file may not even list its tables.
bool Probe::add_file_locks(const JobSpec& job) {
    const std::string file = project::database_file(job.target);
    if (file.empty()) return false;
    const std::vector<TableName> tables = written_tables(job);
    for (const TableName& table : tables) {
        const Claim claim = table_claim(job.target, table);
        locks_[claim.key] = {claim.what, [=] { return TableLocks(file).try_lock(table.name); }};
    }
    return !tables.empty() && tables.size() >= job.tables.size();
}

void Probe::inspector(const JobSpec& given) {
    Sessions& sessions = sessions_.emplace_back(open_endpoints(given), limit_);
    const JobSpec job = sessions.ends().target->complete(given);
    const Inspector inspector(job, sessions);
    // The options of a load decide which files it writes.
    const auto target = is_database(job.target)
                            ? targets_.emplace(job.target, inspector.target()).first->second
                            : inspector.target();
    const std::string usual_schema = inspector.existing().default_schema;
    for (const TableInput& input : inspector.input().tables) {
        const TableName table = input.target_name;
        const Claim written =
            table_claim(job.target, {table.schema == usual_schema ? "" : table.schema, table.name});
        const std::string place = target->place_of(table);
        extend(claims_, {written, {"place\n" + place, written.what}});
        // Two addresses of one table must not be taken for two loads.
        const bool is_file = !project::database_file(job.target).empty();
        locks_.try_emplace(is_file ? written.key : place, written.what,
                           [=] { return target->try_lock(table); });
    }
}

std::optional<std::string> Probe::held_elsewhere() {
    // A server takes a moment to notice that the last run has gone.
    const auto deadline = std::chrono::steady_clock::now() + 300ms;
    for (const auto& [place, lock] : locks_) {
        try {
            while (!lock.take()) {
                if (std::chrono::steady_clock::now() > deadline)
                    return work_.variables.hidden(lock.what);
                std::this_thread::sleep_for(20ms);
            }
        } catch (const Error&) {
            continue;
        }
    }
    return std::nullopt;
}

}  // namespace rowhaul::server
