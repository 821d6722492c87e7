#pragma once

#include <span>

#include "api/inventory.hpp"
#include "api/scan.hpp"
#include "api/session.hpp"
#include "api/type_rules.hpp"

namespace rowhaul {

/// One connection to what rows are read from. Its optional parts are in source_parts.hpp.
class Source : public Session {
public:
    virtual const TypeRules& types() const = 0;
    /// Equal to another connection's if, and only if, the name means the same table on both.
    virtual std::string place_of(const TableName& table) = 0;
    /// `schemas` names places outside the database that are listed too, if they exist.
    virtual Inventory list(const Strings& schemas) = 0;
    virtual Table describe(const TableName& table) = 0;
    virtual std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) = 0;
    /// Up to the scan's limit. By default the rows are read.
    virtual std::uint64_t count(const Scan& scan);
    /// Throws if its snapshot has been lost.
    virtual void check_snapshot() {}
    virtual void end_snapshot() {}
};

using Sources = std::vector<std::shared_ptr<Source>>;

struct SnapshotRequest {
    std::vector<TableName> tables;
    /// Writers may be stopped for a moment.
    bool lock = false;
    /// The run also writes to this database.
    bool also_target = false;
    /// Other processes will join it, if the database lets them.
    bool shares = false;
    /// The `token` of a snapshot to join, in place of a new one.
    std::optional<std::string> joins;
    /// Those of its scans whose query or filter may read further tables.
    std::vector<Scan> queries;
};

struct Snapshot {
    /// How many of the connections, from the first on, share it.
    std::size_t readers = 1;
    Strings notes;
    /// Names it to other processes while its first connection keeps it.
    std::optional<std::string> token;
};

/// How long a source's rows are there to be read.
enum class Lifespan { lasting, one_run, one_reading };

class ChangeSource;

/// A source's address, for all attempts of a run. Making one connects to nothing.
class SourceEndpoint {
public:
    virtual ~SourceEndpoint() = default;

    /// The address without user, password or settings.
    virtual std::string name() const = 0;
    /// What cursors know it by. It must not change between versions.
    virtual std::string name_in_state() const { return name(); }
    /// Nothing unless it runs SQL.
    virtual std::optional<SqlSyntax> syntax() const { return std::nullopt; }
    /// It takes a `--where`, which it may do without running SQL.
    virtual bool has_filters() const { return syntax().has_value(); }
    virtual Lifespan lifespan() const { return Lifespan::lasting; }
    virtual std::shared_ptr<Source> open_source() = 0;
    /// Makes its connections see one moment.
    virtual Snapshot snapshot(const Sources& readers, const SnapshotRequest& request) = 0;
    /// Null if it has no log. It must not outlive the endpoint. `publication` is the option's.
    virtual std::shared_ptr<ChangeSource> open_changes(const std::string& /*publication*/) {
        return nullptr;
    }
};

}  // namespace rowhaul
