#include "connectors/iceberg/source.hpp"

#include "api/source_parts.hpp"
#include "connectors/iceberg/state.hpp"
#include "formats/file_table.hpp"
#include "lake/condition.hpp"
#include "pipeline/changes/image_converter.hpp"

namespace rowhaul::iceberg {
namespace {

class ScanReader : public Reader {
public:
    ScanReader(const WorkingTable& table, std::vector<const LiveFile*> files, const Scan& scan,
               BatchLimits limits)
        : table_(table),
          files_(std::move(files)),
          plain_(scan.table.columns.size()),
          delivered_(plain_ + scan.printed.size()),
          left_(scan.limit.value_or(UINT64_MAX)),
          most_rows_(limits.rows) {
        const Metadata& metadata = table.metadata();
        Strings names = collect(scan.table.columns, &Column::name);
        extend(names, collect(scan.printed, &Column::name));
        Strings conditions;
        if (!scan.filter.empty()) conditions.push_back("(" + scan.filter + ")");
        // A load may be about to add that column.
        if (metadata.find(scan.table.end_column) != nullptr)
            conditions.push_back(quoted(scan.table.end_column, '"') + " IS NULL");
        if (!conditions.empty()) {
            condition_.emplace(join(conditions, " AND "), scan.parameters,
                               collect(metadata.fields, &Field::column), scan.origins);
            extend(names, condition_->columns());
        }
        fields_ = metadata.fields_named(names);
    }

    std::optional<Batch> next() override {
        while (left_ > 0 && given_ == waiting_.rows) {
            if (!fill()) return std::nullopt;
        }
        const std::size_t count = std::min({waiting_.rows - given_, most_rows_, left_});
        if (count == 0) return std::nullopt;
        left_ -= count;
        return slice({&waiting_, 1}, std::exchange(given_, given_ + count), count)[0];
    }

private:
    bool fill() {
        RowIds ids;
        std::optional<Batch> batch;
        while (!rows_ || !(batch = rows_->next(ids))) {
            if (next_file_ == files_.size()) return false;
            rows_.emplace(table_, *files_[next_file_++], fields_, nullptr);
        }
        const auto kept =
            condition_ ? condition_->rows_meeting(*batch, delivered_) : std::vector<std::size_t>();
        batch->columns.resize(delivered_);
        waiting_ = condition_ && kept.size() < batch->rows ? batch->take(kept) : std::move(*batch);
        for (std::size_t i = plain_; i < delivered_; ++i)
            waiting_.columns[i] = files::printed_values(fields_[i].column.type, waiting_[i]);
        given_ = 0;
        return true;
    }

    const WorkingTable& table_;
    const std::vector<const LiveFile*> files_;
    /// The fields are the scan's columns, its printed ones, and the condition's.
    const std::size_t plain_;
    const std::size_t delivered_;
    Fields fields_;
    std::optional<lake::Condition> condition_;
    std::uint64_t left_;
    const std::size_t most_rows_;
    std::size_t next_file_ = 0;
    std::optional<LiveRows> rows_;
    Batch waiting_;
    std::size_t given_ = 0;
};

/// Connections that share it read each table in one snapshot.
struct View {
    explicit View(const RestClient& client) : tables(client, stop.get_token()) {}

    const WorkingTable& table(const TableName& name) {
        const std::scoped_lock lock(mutex);
        WorkingTable& found = tables.open(name);
        found.read_deletes();
        return found;
    }

    std::stop_source stop;
    OpenTables tables;
    std::mutex mutex;
};

/// A chunk is a range of files.
class SourceParts : public Splitter, public FilterSource {
public:
    explicit SourceParts(const std::shared_ptr<View>& view) : view_(view) {}

    Split split(const Table& table, const Scan&, const SplitRequest& request) override {
        Split split;
        std::uint64_t rows = 0;
        const auto files = view_->table(table.name).files();
        for (std::size_t i = 0; i < files.size(); rows += files[i++]->live_rows()) {
            if (rows >= request.chunk_rows) split.bounds.push_back({std::to_string(i)}), rows = 0;
        }
        return split;
    }
    std::string translate(const ForeignFilter& filter) const override {
        return respelt(filter, type_rules());
    }

private:
    const std::shared_ptr<View>& view_;
};

class CatalogSource : public Source {
public:
    explicit CatalogSource(const RestClient& client)
        : own_(std::make_shared<View>(client)),
          view_(own_),
          state_(std::make_shared<CatalogState>(own_->tables)) {
        offer(std::shared_ptr<Splitter>(std::make_shared<SourceParts>(view_)));
        offer(state_);
    }

    void interrupt() noexcept override { own_->stop.request_stop(); }
    const TypeRules& types() const override { return type_rules(); }
    std::string place_of(const TableName& table) override { return catalog().place_of(table); }
    Inventory list(const Strings& schemas) override { return catalog().list(schemas, true); }
    Table describe(const TableName& table) override {
        const Metadata* found = view_->tables.find(table);
        if (found == nullptr) fail("the catalog has no such table");
        return found->described();
    }

    std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) override {
        const WorkingTable& table = view_->table(scan.table.name);
        auto files = table.files();
        const auto place = [&](const Strings& bound, std::size_t open) {
            return files.begin() +
                   static_cast<std::ptrdiff_t>(
                       bound.empty() ? open : std::min(std::stoul(bound[0]), files.size()));
        };
        const KeyRange range = scan.range.value_or(KeyRange());
        return read_files(table, {place(range.from, 0), place(range.to, files.size())}, scan,
                          limits);
    }

    /// The state is read last, so that it tells of all that the tables have.
    void begin_snapshot(const Sources& readers, std::span<const TableName> tables) {
        for (const TableName& table : tables) own_->tables.forget(table), own_->tables.find(table);
        std::set<std::string> schemas;
        for (const TableName& table : tables) schemas.insert(table.schema);
        state_->freeze({schemas.begin(), schemas.end()});
        for (const auto& reader : readers) static_cast<CatalogSource&>(*reader).view_ = own_;
    }

private:
    const Catalog& catalog() const { return own_->tables.catalog(); }

    const std::shared_ptr<View> own_;
    std::shared_ptr<View> view_;
    std::shared_ptr<CatalogState> state_;
};

class CatalogSourceEndpoint : public SourceEndpoint {
public:
    explicit CatalogSourceEndpoint(RestClient client) : client_(std::move(client)) {}

    std::string name() const override { return client_.address().name(); }
    bool has_filters() const override { return true; }
    std::shared_ptr<Source> open_source() override {
        client_.config();
        return std::make_shared<CatalogSource>(client_);
    }
    rowhaul::Snapshot snapshot(const Sources& readers, const SnapshotRequest& request) override {
        static_cast<CatalogSource&>(*readers[0]).begin_snapshot(readers, request.tables);
        rowhaul::Snapshot taken{readers.size()};
        if (request.tables.size() > 1)
            taken.notes.emplace_back(
                "each Iceberg table is read in one snapshot, but not all at one moment");
        return taken;
    }

private:
    const RestClient client_;
};

class FilesSource : public Source {
public:
    FilesSource(const WorkingTable& table, std::vector<const LiveFile*> files)
        : table_(table), files_(std::move(files)) {}

    void interrupt() noexcept override {}
    const TypeRules& types() const override { return type_rules(); }
    std::string place_of(const TableName&) override { return table_.metadata().location; }
    Inventory list(const Strings&) override { return {.relations = {{table_.metadata().name}}}; }
    Table describe(const TableName&) override { return table_.metadata().described(); }
    std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) override {
        return read_files(table_, files_, scan, limits);
    }

private:
    const WorkingTable& table_;
    const std::vector<const LiveFile*> files_;
};

}  // namespace

std::shared_ptr<SourceEndpoint> source_endpoint(const RestClient& client) {
    return std::make_shared<CatalogSourceEndpoint>(client);
}

std::unique_ptr<Source> source_of_files(const WorkingTable& table,
                                        std::vector<const LiveFile*> files) {
    return std::make_unique<FilesSource>(table, std::move(files));
}

std::unique_ptr<Reader> read_files(const WorkingTable& table, std::vector<const LiveFile*> files,
                                   const Scan& scan, BatchLimits limits) {
    return std::make_unique<ScanReader>(table, std::move(files), scan, limits);
}

}  // namespace rowhaul::iceberg
