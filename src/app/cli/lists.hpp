#pragma once

#include "base/strings.hpp"

namespace rowhaul::cli {

/// A long list with one entry for each kind of thing: "view (3): a; b; c". A short one stays.
Strings grouped(const Strings& things);
/// Cuts "it failed: (1) this (2) that" before each number. Any other message is one line.
Strings numbered_lines(std::string_view message);

}  // namespace rowhaul::cli
