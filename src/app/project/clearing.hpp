#pragma once

#include "pipeline/sessions.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul::project {

struct Clearing {
    Strings tables;
    /// Those that a load creates, and that so need not be there yet.
    Strings may_be_absent;
    /// Other places where cursors may be kept.
    Strings work_schemas;
};

/// Empties tables on the target of `sessions` and forgets their cursors, in one transaction and
/// under their locks. Fails if a row of another table refers to one of theirs.
void clear_tables(Sessions& sessions, const Clearing& clearing, Report& report);

}  // namespace rowhaul::project
