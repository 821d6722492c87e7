#pragma once

#include "connectors/mysql/binlog/decoder.hpp"
#include "connectors/mysql/binlog/prepared_transactions.hpp"
#include "sql/database.hpp"

namespace rowhaul::mysql {

/// Finds places in a server's binary log.
class BinlogPlaces {
public:
    BinlogPlaces(Link& link, Connect connect, NameMatcher names)
        : link_(link), connect_(std::move(connect)), names_(std::move(names)) {}

    /// File, offset, and the databases that the log is limited to and leaves out.
    Row status();
    FilePlace end();
    /// See `ChangeSource::locate`.
    BinlogPosition locate(const BinlogPosition& position);
    /// The server may have replicated something since `position`, and not logged it.
    bool has_unlogged_changes(const BinlogPosition& position);
    ChangeSource::MarkedSnapshot begin_snapshot(Database& database,
                                                std::span<std::shared_ptr<Connection>> connections,
                                                const SnapshotRequest& request,
                                                const FragileChanges& fragile);

private:
    std::string server();
    /// Changes when the server replicates; in MySQL, when it is set up to. Empty if it never has.
    std::string replicated();
    /// As `BinlogPosition` has it.
    std::string unlogged();
    /// The server's log has had all these transactions. On the `same_server`, in purged files.
    bool has_had(const GtidSet& read, bool same_server);
    BinlogPosition position_at(const FilePlace& place, std::string gtids);
    BinlogPosition locate_by_gtids(const BinlogPosition& position);
    /// The end of the log and the GTIDs before it, if all of it is visible to a new snapshot.
    std::optional<std::pair<FilePlace, std::string>> settled_end();
    bool holds_any(const FragileChanges& fragile, const FilePlace& from, const FilePlace& to);

    Link& link_;
    Connect connect_;
    NameMatcher names_;
};

}  // namespace rowhaul::mysql
