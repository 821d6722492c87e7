#pragma once

namespace rowhaul::hosting {

/// Lets the host have a database open through another copy of SQLite. Call it before any command.
///
/// SQLite's locks belong to the process, and closing any descriptor of a file drops them all. Two
/// copies would not see each other, and one would delete the log that the other is writing. So ours
/// takes locks that belong to a descriptor, and closes no file that somebody has locked.
void keep_sqlite_locks_apart();

}  // namespace rowhaul::hosting
