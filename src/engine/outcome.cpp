#include "engine/outcome.hpp"

#include <filesystem>

#include "connectors/registry.hpp"
#include "core/fail.hpp"
#include "core/file_address.hpp"
#include "core/url.hpp"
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

Status status_of(const Error& error) {
    switch (error.kind()) {
    case ErrorKind::usage: return Status::usage;
    case ErrorKind::busy: return Status::busy;
    case ErrorKind::cancelled: return Status::cancelled;
    case ErrorKind::timeout: return Status::timeout;
    default: return Status::failed;
    }
}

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

void note_rejects(const Rejects& rejects, Report& report) {
    if (std::ranges::none_of(report.tables,
                             [](const TableReport& table) { return table.rows.rejected > 0; }))
        return;
    report.status = Status::rejects;
    report.notes.push_back(formatted("the rejected rows are in {}", rejects.path()));
}

Report reported(const Job& job, const std::function<void(Report&)>& work) {
    const auto started = std::chrono::steady_clock::now();
    Report report;
    try {
        work(report);
    } catch (...) {
        const Error error = current_error();
        report.status = status_of(error);
        report.error_kind = error.kind();
        report.error = message_of(error);
    }
    report.dry_run = job.dry_run;
    report.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return report;
}

std::string message_of(const Error& error) {
    return one_line(without_passwords(error.what()));
}

void with_retries(const Databases& databases, const Cancellation& cancellation, Memory& memory,
                  Observer& observer, const std::function<void(Sessions&)>& attempt) {
    for (int in_a_row = 0;; ++in_a_row, ++memory.retries) {
        const std::uint64_t progress = memory.footprint.progress;
        Sessions sessions(databases, cancellation);
        try {
            return attempt(sessions);
        } catch (...) {
            sessions.stop(current_error());
        }
        extend(memory.sessions, sessions.target_sessions());
        try {
            sessions.check();
        } catch (const Error& first) {
            if (memory.footprint.progress > progress) in_a_row = 0;
            // Ten tries take about a minute.
            const bool passing = first.kind() == ErrorKind::transient && memory.connected &&
                                 !memory.past_return && !memory.has_effects &&
                                 databases.source->lifespan() != Lifespan::one_reading;
            if (!passing || in_a_row == 10 || memory.retries == 100) throw;
            observer.retrying(message_of(first));
        }
        cancellation.sleep(std::chrono::milliseconds(std::min(200 << in_a_row, 10'000)));
    }
}

}  // namespace rowhaul
