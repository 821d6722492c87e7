#pragma once

#include "connectors/iceberg/table/parquet_files.hpp"
#include "connectors/iceberg/table/row_set.hpp"
#include "pipeline/changes/editable_table.hpp"

namespace rowhaul::iceberg {

// A `RowId` names a row for as long as its file is there. A later file has higher ones.

struct LiveFile {
    DataFile file;
    /// The id of its row 0.
    RowId first = 0;
    RowSet dead;
    /// Those of the dead rows that no file of deletes has yet.
    RowSet newly_dead;
    /// Rows that wait in memory, with the table's `writable` fields. It then has no path.
    std::optional<Batch> held;

    bool is_new() const { return file.snapshot_id == 0; }
    std::uint64_t live_rows() const { return file.rows - dead.size(); }
};

struct DeleteFile {
    DataFile file;
    /// The data files that it has rows of, once it has been read.
    std::set<std::string> targets;
};

/// Some rows, by the `first` of their files.
using Selection = std::map<RowId, RowSet>;

/// A table's current snapshot, with the changes that are to make its next. Its constant methods are
/// for any thread.
class WorkingTable {
public:
    /// Reads the manifests.
    WorkingTable(std::shared_ptr<TableFiles> storage, Metadata metadata);

    Metadata& metadata() { return metadata_; }
    const Metadata& metadata() const { return metadata_; }
    TableFiles& storage() const { return *storage_; }
    /// All fields but those of types that rowhaul cannot write.
    Fields writable() const;
    /// Fails if writing a row again would lose the value of such a field.
    void require_all_writable() const;
    /// Between commits: takes in what others have committed. The rows that stay keep their ids.
    void catch_up(Metadata now);

    /// Until this is called, no row counts as dead.
    void read_deletes();
    bool has_equality_deletes() const;
    std::uint64_t count();
    bool has_rows();

    /// In the order of their ids.
    std::vector<const LiveFile*> files() const;
    /// Null if the row's file is gone.
    const LiveFile* file_of(RowId row) const;
    bool is_live(RowId row) const;
    void select(RowId row, Selection& selection) const;
    RowId next_id() const { return next_id_; }

    using Visit = std::function<void(const Batch& rows, std::span<const RowId> ids)>;
    /// The file's live rows, or with `chosen`, those that are also among these.
    void scan(const LiveFile& file, const Fields& fields, const RowSet* chosen,
              const Visit& visit) const;
    void scan(const Selection& chosen, const Fields& fields, const Visit& visit) const;
    /// In the order given. All must be live.
    Batch fetch(std::span<const RowId> rows, const Fields& fields) const;

    const LiveFile& add(DataFile file);
    /// They have the `writable` fields, and wait in memory until `flush`.
    void hold(Batch rows);
    std::size_t held_bytes() const { return held_bytes_; }
    void flush();
    using Sink = std::function<void(const Batch&)>;
    /// Adds the rows that `produce` gives, which have those fields.
    void write(const Fields& fields, const std::function<void(const Sink&)>& produce);
    /// Puts new files with their live rows in the place of these.
    void rewrite(std::span<const LiveFile* const> files);

    void kill(RowId row);
    void kill(const Selection& rows);
    void remove(const LiveFile& file);
    void clear();

private:
    friend class SnapshotWriter;

    struct KnownManifest {
        Manifest manifest;
        Strings paths;
    };

    void read_manifests();
    /// Calls `take` with each data file that is still there, and each of its rows.
    void read_positions(DeleteFile& deletes,
                        const std::function<void(LiveFile&, std::uint64_t row)>& take);

    std::shared_ptr<TableFiles> storage_;
    Metadata metadata_;
    std::map<RowId, LiveFile> data_;
    /// These two are by path.
    std::map<std::string, RowId> ids_;
    std::map<std::string, DeleteFile> deletes_;
    std::vector<KnownManifest> manifests_;
    /// The snapshot's files that the next is to be without.
    std::vector<DataFile> removed_;
    RowId next_id_ = 0;
    std::size_t held_bytes_ = 0;
    bool has_read_deletes_ = false;
};

/// Gives a file's rows one batch at a time, as `WorkingTable::scan` does.
class LiveRows {
public:
    LiveRows(const WorkingTable& table, const LiveFile& file, const Fields& fields,
             const RowSet* chosen);

    /// No batch is empty. Sets `ids` to those of its rows.
    std::optional<Batch> next(RowIds& ids);

private:
    const LiveFile& file_;
    const RowSet* chosen_;
    std::optional<ParquetReader> reader_;
    std::optional<ParquetReader::Rows> held_;
};

}  // namespace rowhaul::iceberg
