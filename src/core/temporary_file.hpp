#pragma once

#include <cstdio>
#include <string>

namespace rowhaul {

/// TMPDIR, or else /var/tmp: /tmp is often in memory, and these files may hold whole tables.
std::string temporary_folder();
/// A file there that ends with its stream, for reading and writing. Null with `errno` set if none
/// can be made.
std::FILE* open_nameless_file();

}  // namespace rowhaul
