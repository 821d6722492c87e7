#include "connectors/iceberg/table/snapshot_rows.hpp"

#include "connectors/iceberg/table/key_index.hpp"
#include "connectors/iceberg/table/row_edits.hpp"

namespace rowhaul::iceberg {
namespace {

/// It reads the columns of each file once, when it is first asked after the file has come.
class IndexedFinder : public RowFinder {
public:
    /// A row with a value in `end_column` is found only if `finds_ended`.
    IndexedFinder(WorkingTable& table, const Strings& columns, const std::string& end_column,
                  bool finds_ended, Normaliser normalise);

    std::vector<Found> find(const Batch& keys) override;

private:
    void catch_up();
    std::vector<KeyEntry> entries_of(Batch keys) const;

    WorkingTable& table_;
    const Fields key_;
    Fields read_;
    const bool finds_ended_;
    const Normaliser normalise_;
    std::optional<KeyIndex> index_;
    RowId indexed_until_ = 0;
};

IndexedFinder::IndexedFinder(WorkingTable& table, const Strings& columns,
                             const std::string& end_column, bool finds_ended, Normaliser normalise)
    : table_(table),
      key_(table.metadata().fields_named(columns)),
      read_(key_),
      finds_ended_(finds_ended),
      normalise_(std::move(normalise)) {
    if (!end_column.empty()) extend(read_, table.metadata().fields_named({end_column}));
}

std::vector<KeyEntry> IndexedFinder::entries_of(Batch keys) const {
    keys.columns.resize(key_.size());
    return key_entries(normalise_ ? normalise_(keys) : keys, key_.size());
}

void IndexedFinder::catch_up() {
    // Entries of rows that are gone are only dropped with all the rest.
    if (!index_ || index_->size() > 2 * table_.count() + 500'000)
        index_.emplace(), indexed_until_ = 0;
    for (const LiveFile* file : table_.files()) {
        if (file->first < indexed_until_) continue;
        table_.scan(*file, read_, nullptr, [&](const Batch& batch, std::span<const RowId> ids) {
            auto entries = entries_of(batch);
            for (KeyEntry& entry : entries) {
                entry.digest =
                    read_.size() > key_.size() && !batch.columns.back()->is_null(entry.row) ? 1 : 0;
                entry.row = ids[entry.row];
            }
            if (!finds_ended_)
                std::erase_if(entries, [](const KeyEntry& entry) { return entry.digest != 0; });
            index_->add(entries);
        });
    }
    indexed_until_ = table_.next_id();
}

std::vector<RowFinder::Found> IndexedFinder::find(const Batch& keys) {
    if (keys.rows == 0) return {};
    table_.read_deletes();
    catch_up();
    std::vector<Found> found;
    index_->find(entries_of(as_stored(key_, keys)),
                 [&](const KeyEntry& key, const KeyEntry& entry) {
                     if (table_.is_live(entry.row))
                         found.push_back({key.row, entry.row, entry.digest != 0});
                 });
    std::ranges::sort(found, {}, [](const Found& each) { return std::pair(each.key, each.row); });
    return found;
}

}  // namespace

std::unique_ptr<RowFinder> SnapshotRows::finder(const Strings& columns, bool finds_ended,
                                                RowFinder::Normaliser normalise) {
    return std::make_unique<IndexedFinder>(table, columns, plan_.target.end_column, finds_ended,
                                           std::move(normalise));
}

std::uint64_t SnapshotRows::clear() {
    const std::uint64_t count = table.count();
    table.clear();
    return count;
}

std::uint64_t SnapshotRows::end_all(std::int64_t time) {
    const Selection rows = current_rows(table, plan_.target.end_column);
    end_rows(table, plan_, rows, time);
    return size_of(rows);
}

Batch SnapshotRows::defaults(const Strings&, const Batch& rows, std::span<const Column> others) {
    const auto nulls = [&](const Column& column) {
        if (!column.nullable)
            fail("column {} needs a value, and the source has none for it", column.name);
        return repeated(column.type, nullptr, rows.rows);
    };
    return {collect(others, nulls), rows.rows};
}

}  // namespace rowhaul::iceberg
