#include "engine/job_ends.hpp"

#include <filesystem>

#include "connectors/outlets.hpp"
#include "connectors/registry.hpp"
#include "core/fail.hpp"
#include "core/file_address.hpp"
#include "engine/transforms.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

OpenOptions open_options(const Job& job) {
    return {job.dialect,    job.format,       job.encoding,   job.delimiter,
            job.date_order, job.decimal_mark, job.header_line};
}

void check_needs_no_sql(const Job& job) {
    const std::pair<const char*, const std::string&> options[] = {{"query", job.query},
                                                                  {"where", job.where},
                                                                  {"cursor", job.cursor},
                                                                  {"split-by", job.split_by}};
    for (const auto& [name, value] : options) {
        if (value.empty()) continue;
        fail(ErrorKind::usage,
             "--{} needs a source that runs SQL; copy the files to an SQLite file first", name);
    }
}

}  // namespace

std::shared_ptr<Database> open_source(const Job& job) {
    if (parse_file_address(job.source, job.format)) for_each_job(job, check_needs_no_sql);
    if (job.handed_source) return job.handed_source;
    return in_context("source", [&] { return open_database(job.source, open_options(job)); });
}

Databases open_databases(const Job& job) {
    return {open_source(job),
            in_context("target", [&] { return open_database(job.target, open_options(job)); })};
}

void check_rejects_apart(const Job& job, const std::string& file) {
    std::error_code ignored;
    if (!job.rejects.empty() &&
        std::filesystem::weakly_canonical(std::filesystem::absolute(job.rejects), ignored) == file)
        fail(ErrorKind::usage,
             "--rejects names the source or the target; give it a file of its own");
}

std::shared_ptr<Database> open_target(const Job& job) {
    return in_context("target",
                      [&] { return open_database(job.target, {.dialect = job.dialect}); });
}

void check_job(const Job& job) {
    check_outlet_options(job);
    check_transforms(job);
    Job named = job;
    SqlSyntax target;
    if (is_outlet(job.target, job.format)) {
        open_outlet(job);
        if (!job.query.empty()) named.into = query_table(job);
    } else {
        const auto database = open_target(job);
        target = database->syntax();
        check_rejects_apart(job, database->name());
    }
    const auto source = open_source(job_of_source(job));
    check_rejects_apart(job, source->name());
    checked_job(named, source->syntax(), target);
}

}  // namespace rowhaul
