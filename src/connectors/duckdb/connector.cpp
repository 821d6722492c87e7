#include "connectors/duckdb/connector.hpp"

#include <unistd.h>

#include "base/fail.hpp"
#include "base/units.hpp"
#include "base/url.hpp"
#include "connectors/duckdb/connection.hpp"
#include "connectors/duckdb/types.hpp"
#include "sql/database.hpp"

namespace rowhaul::duckdb {
namespace {

std::optional<AddressInfo> inspect(const std::string& address) {
    auto info = inspect_database_file(address, {"duckdb"}, {".duckdb", ".ddb"});
    if (!info || info->path_start.value_or(0) == 0) return info;
    // A folder's name may hold a question mark too.
    for (std::size_t mark = address.find('?');
         mark != address.npos && info->path_end == address.npos;
         mark = address.find('?', mark + 1)) {
        const std::size_t end = address.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", mark + 1);
        if (end != address.npos && address[end] == '=') info->path_end = mark;
    }
    return info;
}

class DuckDbDatabase : public Database {
public:
    DuckDbDatabase(const JobSpec& job, Side side) {
        const std::string& address = side == Side::source ? job.source : job.target;
        const AddressInfo info = *inspect(address);
        file_ = File::at(database_path(address, info, "a DuckDB"));
        if (info.path_end != address.npos) read_settings(address.substr(info.path_end + 1));
        // A transform may write to its source, and would then wait for its own reading to end.
        const auto transforms = [](const JobSpec& each) { return !each.transform.empty(); };
        const bool may_write =
            (transforms(job) || std::ranges::any_of(job.table_jobs, transforms)) &&
            access(file_->path().c_str(), W_OK) == 0;
        writes_ = side == Side::target || may_write ? 1 : 0;
        file_->writers += writes_;
    }
    DuckDbDatabase(const DuckDbDatabase&) = delete;
    ~DuckDbDatabase() override { file_->writers -= writes_; }

    std::optional<SqlSyntax> syntax() const override { return sql_syntax; }
    std::string name() const override { return file_->path(); }
    std::string name_in_state() const override {
        return replaced_.empty()
                   ? name()
                   : (file_->path().parent_path() / replaced_).lexically_normal().string();
    }
    std::shared_ptr<Connection> connect(Side side) override {
        return std::make_shared<DuckDbConnection>(file_, settings_, side);
    }

    Snapshot begin_snapshot(std::span<std::shared_ptr<Connection>> connections,
                            const SnapshotRequest&) override {
        std::size_t readers = 1;
        if (static_cast<DuckDbConnection&>(*connections[0]).begin_snapshot()) {
            for (; readers < connections.size(); ++readers)
                static_cast<DuckDbConnection&>(*connections[readers]).begin_snapshot();
        }
        return {readers};
    }

private:
    void read_settings(const std::string& query) {
        for (const std::string& pair : split(query, '&')) {
            const std::size_t equals = pair.find('=');
            if (equals == pair.npos)
                fail(ErrorKind::usage,
                     "write the settings of a DuckDB address as ?name=value&name=value");
            settings_.native[pair.substr(0, equals)] = percent_decoded(pair.substr(equals + 1));
        }
        if (const auto wait = settings_.native.extract("wait")) {
            const auto span = parse_span(wait.mapped());
            if (!span) fail(ErrorKind::usage, "wait takes a span of time, such as 90s or 15m");
            settings_.wait = *span;
        }
        if (const auto replaced = settings_.native.extract("replaces"))
            replaced_ = replaced.mapped();
    }

    std::shared_ptr<File> file_;
    Settings settings_;
    /// The file whose tables it has taken over, from its own folder.
    std::string replaced_;
    int writes_ = 0;
};

std::shared_ptr<SourceEndpoint> open_as_source(const OpenRequest& request) {
    return std::make_shared<DuckDbDatabase>(request.job, Side::source);
}

std::shared_ptr<TargetEndpoint> open_as_target(const OpenRequest& request) {
    return std::make_shared<DuckDbDatabase>(request.job, Side::target);
}

}  // namespace

const Connector connector{inspect, open_as_source, open_as_target};

}  // namespace rowhaul::duckdb
