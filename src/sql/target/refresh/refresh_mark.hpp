#pragma once

#include "sql/connection_parts.hpp"
#include "sql/target/refresh/target_readers.hpp"
#include "sql/target/sql_target.hpp"

namespace rowhaul {

/// A record, kept in the target, that a table held its source's rows as of some moment. While the
/// target stays untouched, the next run need read only the rows with newer versions.
class RefreshMark {
public:
    /// Within the source's snapshot. Nothing if the rows' versions cannot vouch for this load.
    static std::optional<RefreshMark> open(Run& run, TableRun& table, SqlTarget& sql,
                                           TargetReaders& readers);

    /// Counts the source's rows. False unless the last run's mark holds there, and few are newer.
    bool finds_few_changes();
    std::uint64_t source_rows() const { return source_rows_; }
    /// Call it before the target is compared or written. Gives what finds the changed rows, if that
    /// is all that need be read.
    std::optional<CursorFilter> look_at_target();
    std::uint64_t target_rows() const { return before_.value().rows; }

    /// These two go within the load's transaction: once the rows are in, and once they are
    /// published.
    void take();
    void store();

private:
    struct Record {
        std::string plan;
        RowVersions::Lineage source;
        std::string target;
        std::string versions;
    };

    RefreshMark(Run& run, TableRun& table, SqlTarget& sql, TargetReaders& readers)
        : run_(run), table_(table), sql_(sql), readers_(readers) {}

    RowVersions& versions() const { return *sql_.connection()->part<RowVersions>(); }
    std::string target_lineage() const;
    Checksum committed_versions();
    void load_last();

    Run& run_;
    TableRun& table_;
    SqlTarget& sql_;
    TargetReaders& readers_;
    std::optional<Record> last_;
    Record next_;
    bool has_few_changes_ = false;
    std::uint64_t source_rows_ = 0;
    std::optional<Checksum> before_;
};

}  // namespace rowhaul
