#pragma once

#include <optional>
#include <string_view>

#include "data/codecs/calendar.hpp"
#include "formats/settings.hpp"

// Dates and times as people write them.

namespace rowhaul::files {

/// In ISO 8601, from "31/01/2025", "2025.1.31", "31 Jan 2025" or "January 31, 2025", with or
/// without a time. Nothing for other text, or if the order of day and month is needed and unknown.
/// The result lies in `scratch`, and may name a day that does not exist.
std::optional<std::string_view> respell_date(std::string_view text, DateOrder order,
                                             Bytes& scratch);
/// As HH:MM and what follows, from "9:05" or "9:05:30 pm".
std::optional<std::string_view> respell_time(std::string_view text, Bytes& scratch);

}  // namespace rowhaul::files
