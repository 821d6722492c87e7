#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "base/strings.hpp"

namespace rowhaul::cli {

/// Without control characters, which a table's name could use to steer a terminal.
std::string printable(std::string_view text);
void print_line(std::FILE* stream, std::string_view text);
/// Cut or padded to this many characters.
std::string fitted(std::string_view text, std::size_t width);
/// The first row is the heading. Columns of numbers are set flush right.
void print_table(std::FILE* stream, const std::vector<Strings>& rows);

}  // namespace rowhaul::cli
