#pragma once

#include <cstdio>
#include <string>

namespace rowhaul {

/// TMPDIR, or else /var/tmp: /tmp is often in memory, and these files may hold whole tables.
std::string temporary_folder();
/// A file that ends with its stream, for reading and writing. Null with `errno` set if none
/// can be made.
std::FILE* open_nameless_file(const std::string& folder = temporary_folder());
/// Opens a file for writing, at its end or in place of what it holds. One that is made is for this
/// user alone. Null with `errno` set on failure.
std::FILE* open_private_file(const std::string& path, bool appends);

}  // namespace rowhaul
