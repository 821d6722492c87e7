#pragma once

#include "engine/ledger.hpp"
#include "engine/run.hpp"
#include "engine/survey.hpp"

// Where DDL commits by itself, new tables cannot be published in the transaction that writes the
// existing ones. That transaction records what is left to do, so that a later run can do it.

namespace rowhaul {

void record_intent(Run& run, Connection& target, const Ledger& ledger,
                   const Statements& publication, const Statements& removal);
/// Finishes the publication that an earlier run recorded, and gives its report. False if there is
/// none, or if starting again is safe.
bool finish_intent(Run& run, const Survey& survey, const Ledger& ledger);

}  // namespace rowhaul
