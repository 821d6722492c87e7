#include "connectors/registry.hpp"

#include <array>
#include <filesystem>

#include "base/url.hpp"
#include "connectors/clickhouse/connector.hpp"
#include "connectors/duckdb/connector.hpp"
#include "connectors/files/connector.hpp"
#include "connectors/http/connector.hpp"
#include "connectors/iceberg/connector.hpp"
#include "connectors/mysql/connector.hpp"
#include "connectors/odbc/connector.hpp"
#include "connectors/postgres/connector.hpp"
#include "connectors/sqlite/connector.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

/// The first that knows an address gets it.
constexpr std::array connectors{
    &odbc::connector,       &postgres::connector, &mysql::connector,
    &sqlite::connector,     &duckdb::connector,   &iceberg::connector,
    &clickhouse::connector, &files::connector,    &http::connector,
};

const Connector* connector_for(const std::string& address) {
    const auto knows_it = [&](const Connector* each) { return each->inspect(address).has_value(); };
    const auto* const found = std::ranges::find_if(connectors, knows_it);
    return found == connectors.end() ? nullptr : *found;
}

OpenRequest request_to(const Connector* connector, const JobSpec& job) {
    return {job, !job.handed_source && connector_for(job.source) == connector,
            connector_for(job.target) == connector};
}

[[noreturn]] void fail_unknown_address(std::string_view side) {
    fail(ErrorKind::usage,
         "{}: the address is of no known kind; use postgres://user@host/database, mysql://..., "
         "mariadb://..., sqlite:///path, odbc:..., clickhouse://..., iceberg://host, a path that "
         "ends in .db, "
         ".sqlite or .duckdb, a path or s3://bucket/key that ends in .csv, .tsv, .jsonl, .json or "
         ".parquet, a folder/, or another file with --format",
         side);
}

std::shared_ptr<SourceEndpoint> source_at_address(const JobSpec& job) {
    const Connector* connector = connector_for(job.source);
    if (connector == nullptr || connector->open_source == nullptr) fail_unknown_address("source");
    auto source =
        in_context("source", [&] { return connector->open_source(request_to(connector, job)); });
    if (!source) fail_unknown_address("source");
    return source;
}

std::shared_ptr<TargetEndpoint> target_at_address(const JobSpec& job, bool is_for_state) {
    const Connector* connector = connector_for(job.target);
    if (connector == nullptr || connector->open_target == nullptr) fail_unknown_address("target");
    OpenRequest request = request_to(connector, job);
    request.is_for_state = is_for_state;
    if (!connector->inspect(job.target)->has_partitions) {
        refuse_if(any_job(job, [](const JobSpec& each) { return !each.partition_by.empty(); }),
                  "--partition-by",
                  "needs a target that is a folder, an Iceberg catalog or ClickHouse");
    }
    const auto open = [&] { return connector->open_target(request); };
    // What is wrong for any other target is one of the options, and not its address.
    auto target = is_database(job.target) ? in_context("target", open) : open();
    if (!target) fail_unknown_address("target");
    return target;
}

void refuse_sql_options(const JobSpec& job, bool has_filters) {
    constexpr std::string_view reason =
        "needs a source that runs SQL; copy the files to an SQLite file first";
    refuse_if(!job.query.empty(), "--query", reason);
    refuse_if(!job.where.empty() && !has_filters, "--where", reason);
    refuse_if(!job.cursor.empty(), "--cursor", reason);
    refuse_if(!job.split_by.empty(), "--split-by", reason);
}

}  // namespace

std::optional<AddressInfo> inspect_address(const std::string& address) {
    const Connector* connector = connector_for(address);
    return connector == nullptr ? std::nullopt : connector->inspect(address);
}

bool is_database(const std::string& address) {
    return inspect_address(address).value_or(AddressInfo()).form == AddressInfo::Form::database;
}

std::optional<std::string> storable_address(const std::string& address) {
    const AddressInfo info = inspect_address(address).value();
    if (info.has_unknown_secrets) return std::nullopt;
    if (info.form == AddressInfo::Form::files)
        return info.path_start ? std::filesystem::absolute(address).string() : address;
    return info.path_start ? info.kind + ":///" + database_path(address, info, "the") +
                                 address.substr(std::min(info.path_end, address.size()))
                           : url_without_secrets(address);
}

std::shared_ptr<SourceEndpoint> open_source(const JobSpec& job) {
    auto source = job.handed_source ? job.handed_source : source_at_address(job);

    if (!source->syntax())
        for_each_job(job,
                     [&](const JobSpec& each) { refuse_sql_options(each, source->has_filters()); });
    return source;
}

std::shared_ptr<TargetEndpoint> open_target(const JobSpec& job) {
    return target_at_address(job, false);
}

std::shared_ptr<TargetEndpoint> open_target_state(const JobSpec& job) {
    return target_at_address(job, true);
}

Endpoints open_endpoints(const JobSpec& job) {
    return {open_source(job), open_target(job),
            [](const std::string& address) { return open_target({.target = address}); }};
}

options::Options connector_options(ExtraOptions& values) {
    options::Options all;
    for (const Connector* connector : connectors) {
        if (connector->options != nullptr) extend(all, connector->options(values));
    }
    return all;
}

void check_connector_options(const JobSpec& job) {
    for (const Connector* connector : connectors) {
        if (connector->check != nullptr) connector->check(request_to(connector, job));
    }
}

}  // namespace rowhaul
