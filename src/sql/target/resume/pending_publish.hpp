#pragma once

#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"
#include "sql/target/resume/checkpoints.hpp"

// Where DDL commits by itself, new tables cannot be published in the transaction that writes the
// existing ones. That transaction records what is left to do, so that a later run can do it.

namespace rowhaul {

void record_pending_publish(Run& run, Connection& target, const Checkpoints& checkpoints,
                            const Statements& publication, const Statements& removal);
/// Finishes the publication that an earlier run recorded, and gives its report. False if there is
/// none, or if starting again is safe.
bool finish_pending_publish(Run& run, Connection& target);

}  // namespace rowhaul
