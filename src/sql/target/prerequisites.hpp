#pragma once

#include <set>

#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// The schemas, types and sequences that a run's tables need. Until the tables are published, a
/// comment marks the types and sequences that it made, so that a later run may replace them.
class Prerequisites {
public:
    Prerequisites(Run& run, Connection& target);

    /// Drops those of an interrupted run that no longer fit the source, with the work tables that
    /// use them. Returns these tables.
    std::set<const TableRun*> drop_outdated();
    /// Adds the statements that remove them again to `undo`.
    void create(Strings& undo);
    /// The statements that take the marks off.
    Statements publication() const;

private:
    void create_one(const Prerequisite& needed, Strings& undo);
    const Prerequisite* need_of(const UnpublishedObject& object) const;
    bool is_marked(const Prerequisite& needed) const;
    std::string commenting(const UnpublishedObject& object, const std::string& comment) const;

    Run& run_;
    const Inspector& inspector_;
    Connection& target_;
    /// Each with the first table that needs it.
    std::vector<std::pair<const TableRun*, Prerequisite>> needs_;
    std::vector<UnpublishedObject> marked_;
};

/// Drops the object, unless something uses it. Says whether it did.
bool drop_if_unused(Connection& target, const UnpublishedObject& object);

}  // namespace rowhaul
