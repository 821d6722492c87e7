#pragma once

#include "commands/sync/run.hpp"

// A slot that nobody reads fills the source's disk, so none is left without a word.

namespace rowhaul {

/// Fills the run's `slots` with all that the source keeps for this target, which may be gone.
void find_slots(SyncRun& run, Sessions& sessions, ChangeSource& log, const std::string& identity);
/// Keeps only the slot of the run's sync there, and notes those that none of the target's `syncs`
/// reads. A sync that is new also notes those that may be another target's.
void note_stray_slots(SyncRun& run, ChangeSource& log, std::span<const SyncState> syncs,
                      const SyncState& own);
/// Removes the slot of a sync that has no position. Returns the error, with any slot that is left.
Error with_slots_settled(SyncRun& run, const Error& error);

}  // namespace rowhaul
