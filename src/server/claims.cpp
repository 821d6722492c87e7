#include "server/claims.hpp"

#include "connector/table_locks.hpp"
#include "connectors/outlets.hpp"
#include "core/format.hpp"
#include "engine/job_ends.hpp"
#include "engine/stand_in.hpp"
#include "engine/survey.hpp"
#include "plan/job_rules.hpp"
#include "plan/naming.hpp"
#include "project/addresses.hpp"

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
std::vector<TableName> written_tables(const Job& job) {
    if (!job.into.empty()) return {{job.into_schema, job.into}};
    std::vector<TableName> tables;
    for (const std::string& name : job.tables) {
        const Job& rules = job_of_entry(job, name);
        const bool is_plain = !is_glob(name) && !name.contains('.') &&
                              rules.names == NameStyle::keep && job.exclude.empty();
        if (is_plain || !rules.into.empty())
            tables.push_back({rules.into_schema, rules.into.empty() ? name : rules.into});
    }
    return tables;
}

/// Looking into a named pipe would take rows from the run.
bool is_read_once(const Job& job) {
    std::error_code ignored;
    return fs::is_other(job.source, ignored);
}

}  // namespace

Claims written_claims(const Work& work) {
    Claims claims;
    if (work.order.request.dry_run) return claims;
    work.for_each_task([&](const project::Task& task) {
        const Job& job = task.job;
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
    if (work.order.request.dry_run) return;
    work.for_each_task([&](const project::Task& task) {
        if (!task.moves_rows()) return;
        if (add_file_locks(task.job)) return;
        try {
            if (!is_read_once(task.job)) survey(task.job);
        } catch (const Error&) {
            // The run will report it, unless an earlier step makes what is missing.
            return;
        }
    });
}

/// While a load writes to an SQLite file, the file may not even list its tables.
bool Probe::add_file_locks(const Job& job) {
    const std::string file = project::database_file(job.target);
    if (file.empty()) return false;
    const std::vector<TableName> tables = written_tables(job);
    for (const TableName& table : tables) {
        const Claim claim = table_claim(job.target, table);
        locks_[claim.key] = {claim.what, [=] { return TableLocks(file).try_lock(table.name); }};
    }
    return !tables.empty() && tables.size() >= job.tables.size();
}

void Probe::survey(const Job& given) {
    Job job = given;
    std::shared_ptr<Outlet> outlet;
    if (is_outlet(job.target, job.format)) outlet = open_outlet(job);
    if (outlet && !job.query.empty()) job.into = query_table(job);
    Sessions& sessions = sessions_.emplace_back(
        outlet ? Databases{open_source(job_of_source(job)), stand_in_for(outlet)}
               : open_databases(job),
        limit_);
    const Survey survey(job, sessions);
    const auto target = targets_.emplace(job.target, survey.target()).first->second;
    const std::string usual_schema = survey.existing().default_schema;
    for (const TableFacts& facts : survey.facts().tables) {
        const TableName table = facts.target_name;
        const Claim written =
            table_claim(job.target, {table.schema == usual_schema ? "" : table.schema, table.name});
        const std::string place = outlet ? outlet->key_of(table) : target->place_of(table);
        extend(claims_, {written, {"place\n" + place, written.what}});
        // Two addresses of one table must not be taken for two loads.
        const bool is_file = !project::database_file(job.target).empty();
        locks_.try_emplace(is_file ? written.key : place, written.what, [=] {
            return outlet ? outlet->try_lock(table) : target->try_lock(table);
        });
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
