#include "connectors/files/source.hpp"

#include <filesystem>
#include <mutex>

#include "base/fail.hpp"
#include "connectors/files/listing.hpp"
#include "connectors/files/table_source.hpp"

namespace rowhaul::files {
namespace {

std::string absolute_name(const std::string& path) {
    std::error_code failure;
    const auto name = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
    return failure || path == "-" ? path : name.string();
}

/// What outlasts an attempt: a pipe can be read only once.
class Store {
public:
    Store(FileAddress at, Settings chosen) : address(std::move(at)), settings(std::move(chosen)) {}

    StoredFile file(const std::string& path, const std::stop_token& stop) {
        const std::scoped_lock lock(mutex_);
        if (const auto kept = pipes_.find(path); kept != pipes_.end()) return kept->second;
        StoredFile file(path, stop);
        if (file.is_temporary()) pipes_.emplace(path, file);
        return file;
    }

    const FileAddress address;
    const Settings settings;

private:
    std::mutex mutex_;
    std::map<std::string, StoredFile> pipes_;
};

/// The files as they were when first read. Connections that share it see one moment.
class Tables {
public:
    Tables(std::shared_ptr<Store> store, std::stop_token stop)
        : listing(list_tables(store->address)), store_(std::move(store)), stop_(std::move(stop)) {}

    FileTable& named(const std::string& name) {
        const std::scoped_lock lock(mutex_);
        auto& table = opened_[name];
        if (!table) table = open(name);
        return *table;
    }

    const Listing listing;

private:
    std::shared_ptr<FileTable> open(const std::string& name) {
        const auto found = listing.tables.find(name);
        if (found == listing.tables.end()) fail("there is no such file");
        const auto& [paths, format, rival, outer_folders] = found->second;
        if (!rival.empty())
            fail("both {} and {} would be this table; choose with --format", paths[0], rival);
        FileSet set{
            collect(paths, [&](const std::string& path) { return store_->file(path, stop_); }),
            format, store_->settings, stop_, outer_folders};
        const bool columnar = format == FileFormat::parquet || format == FileFormat::arrow;
        return columnar ? columnar_table(std::move(set)) : text_table(std::move(set));
    }

    std::shared_ptr<Store> store_;
    std::stop_token stop_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<FileTable>> opened_;
};

class NoRows : public Reader {
public:
    std::optional<Batch> next() override { return std::nullopt; }
};

class FileSource : public TableSource {
public:
    explicit FileSource(std::shared_ptr<Store> store) : store_(std::move(store)) {}

    void share_with(FileSource& other) { other.tables_ = tables(); }

    std::string place_of(const TableName& table) override {
        return formatted("files {} {}", absolute_name(store_->address.path), table.name);
    }
    Inventory list(const Strings&) override {
        const Listing& listing = tables()->listing;
        return {.relations = collect(listing.tables,
                                     [](const auto& table) { return Relation{{"", table.first}}; }),
                .others = listing.others};
    }
    Table describe(const TableName& name) override {
        Table table = tables()->named(name.name).describe();
        table.name = name;
        return table;
    }

    std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) override {
        FileTable& file = tables()->named(scan.table.name.name);
        const Table table = file.describe();
        if (table.columns.empty()) return std::make_unique<NoRows>();
        return file.read(wanted_by(scan, table), limits);
    }

private:
    const std::shared_ptr<Tables>& tables() {
        if (!tables_) tables_ = std::make_shared<Tables>(store_, interruption());
        return tables_;
    }

    std::shared_ptr<Store> store_;
    std::shared_ptr<Tables> tables_;
};

class FileEndpoint : public SourceEndpoint {
public:
    explicit FileEndpoint(std::shared_ptr<Store> store) : store_(std::move(store)) {}

    std::string name() const override { return absolute_name(store_->address.path); }
    std::shared_ptr<Source> open_source() override { return std::make_shared<FileSource>(store_); }
    Snapshot snapshot(const Sources& connections, const SnapshotRequest&) override {
        for (const auto& other : std::span(connections).subspan(1)) {
            static_cast<FileSource&>(*connections[0]).share_with(static_cast<FileSource&>(*other));
        }
        return {connections.size()};
    }

private:
    std::shared_ptr<Store> store_;
};

}  // namespace

std::shared_ptr<SourceEndpoint> open_source(const FileAddress& address,
                                            const ExtraOptions& options) {
    return std::make_shared<FileEndpoint>(std::make_shared<Store>(address, Settings(options)));
}

}  // namespace rowhaul::files
