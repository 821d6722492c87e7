#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

#include "files/settings.hpp"
#include "values/calendar.hpp"

// Dates and times as people write them.

namespace rowhaul::files {

/// The usual case, quickly: YYYY-MM-DD, and a day that exists.
[[gnu::always_inline]] inline std::optional<std::int32_t> scan_plain_date(std::string_view text) {
    if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
    // The eight digits' values, one in each byte.
    const std::uint64_t digits = (load<std::uint32_t>(text.data()) |
                                  std::uint64_t{load<std::uint16_t>(text.data() + 5)} << 32 |
                                  std::uint64_t{load<std::uint16_t>(text.data() + 8)} << 48) ^
                                 0x3030303030303030;
    if (((digits | (digits + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0) return std::nullopt;
    const std::uint64_t pairs = digits * 10 + (digits >> 8);
    const auto pair = [pairs](int place) {
        return static_cast<unsigned>(pairs >> 16 * place & 255);
    };
    const auto year = static_cast<int>(pair(0) * 100 + pair(1));
    const auto date =
        std::chrono::year(year) / std::chrono::month(pair(2)) / std::chrono::day(pair(3));
    // By a table, since the processor could not foresee the branches of `ok`.
    static constexpr std::array<unsigned char, 16> days{0,  31, 28, 31, 30, 31, 30,
                                                        31, 31, 30, 31, 30, 31};
    const bool surely_exists = pair(2) < days.size() && pair(3) - 1 < days[pair(2)];
    if (year == 0 || (!surely_exists && !date.ok())) return std::nullopt;
    return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// In ISO 8601, from "31/01/2025", "2025.1.31", "31 Jan 2025" or "January 31, 2025", with or
/// without a time. Nothing for other text, or if the order of day and month is needed and unknown.
/// The result lies in `scratch`, and may name a day that does not exist.
std::optional<std::string_view> respell_date(std::string_view text, DateOrder order,
                                             Bytes& scratch);
/// As HH:MM and what follows, from "9:05" or "9:05:30 pm".
std::optional<std::string_view> respell_time(std::string_view text, Bytes& scratch);

}  // namespace rowhaul::files
