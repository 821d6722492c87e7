#pragma once

#include "connectors/clickhouse/edits/draft.hpp"
#include "pipeline/resuming.hpp"

namespace rowhaul::clickhouse {

constexpr auto position_name = "_rowhaul_position";
/// After a work table's name, that of its ledger.
constexpr auto ledger_ending = "_ledger";

/// A load holds it, so that its work tables in that database are known to be in use.
TableName command_lock(const std::string& database, const std::string& command);

/// Takes a table's incoming rows, each with its position. A ledger beside it lists the segments
/// that are in, so that a later run can resume.
class WorkTable {
public:
    WorkTable(Link& link, TableRun& table, Draft& draft, const TableDdl& ddl);

    TableRun& table() const { return table_; }
    const std::string& name() const { return name_; }
    /// As they are written, the position last.
    const std::vector<Column>& columns() const { return columns_; }

    /// Gives the table the split of an earlier run with the same plan, and returns its segments.
    /// Otherwise it makes an empty work table.
    std::vector<Checkpoint> open();
    /// Deletes all rows but those of the segments that the checks have kept.
    void keep_only(std::span<const ChunkCheck> checks);
    /// Once their rows are in. Any thread, with a link of its own.
    void record(Link& link, std::span<const Checkpoint> segments, const std::string& source);
    bool has_ledger() const { return has_ledger_; }

    /// Makes it the draft's fresh rows, as it is. False if its definition is another.
    bool hand_over();
    void drop(Link& link) const;

private:
    std::vector<Checkpoint> earlier_segments();

    Link& link_;
    TableRun& table_;
    Draft& draft_;
    const TableDdl& ddl_;
    const std::string name_;
    const TableName ledger_;
    std::vector<Column> columns_;
    /// It has the table's own definition, so its parts can become the table's.
    bool is_twin_;
    std::vector<Checkpoint> saved_;
    std::mutex mutex_;
    bool has_ledger_ = false;
};

}  // namespace rowhaul::clickhouse
