#pragma once

#include "pipeline/encoded/encoded_target.hpp"
#include "pipeline/encoded/sent_rows.hpp"
#include "pipeline/run.hpp"

namespace rowhaul {

/// The cursors of an encoded target, in files on this machine, with the rows that each has sent.
class FileState : public StateStore, public AppendOnlyTarget {
public:
    /// See the constructor of EncodedTarget.
    FileState(EncodedTarget& target, const JobSpec& given, std::string place)
        : target_(target), given_(given), place_(std::move(place)), files_(given.state_folder) {}

    std::vector<StateRow> rows(const std::string& kind,
                               const std::optional<std::string>& schema) override;
    std::optional<StateRow> find(const std::string& kind, const std::string& schema,
                                 const std::string& id) override;
    /// Only removes. A cursor is stored with the hashes of its rows, by `prepare` and `commit`.
    void write(const StateChanges& changes) override;
    bool try_lock(const StateRow& row) override { return files_.try_lock(row.id); }
    bool keeps_rows(const TablePlan& table) override;
    TableName key_of(const TableName& table) const override;

    void skip_sent_rows(Run& run, TableRun& table, const std::string& cursor_id) override;

    /// Whether no other run has the table's cursor. True if it has none.
    bool claim(const Run& run, const TableInput& table);
    /// Once the table is read. Any thread.
    void close(const TableRun& table);
    /// Once all rows are written, and before they are published.
    void prepare(const Run& run, const StateChanges& changes);
    void commit(const StateChanges& changes);

private:
    void check_may_start(const Run& run, const TableRun& table) const;

    EncodedTarget& target_;
    const JobSpec given_;
    const std::string place_;
    CursorFiles files_;
    /// By id, from `find` until `skip_sent_rows`.
    std::map<std::string, CursorFile> found_;
    /// By the table's number.
    std::map<std::size_t, SentRows> sent_;
};

}  // namespace rowhaul
