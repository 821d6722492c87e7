#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "data/codecs/eight_digits.hpp"
#include "data/type.hpp"

// Dates and timestamps of the proleptic Gregorian calendar. The ends of each integer range are
// the infinities. Just above the lower end lie the irregular dates, such as 2020-00-15, which have
// no place in the calendar; the first of them is 0000-00-00.

namespace rowhaul {

struct CivilDate {
    int year;
    int month;
    int day;
};

template <class T>
constexpr T plus_infinity = std::numeric_limits<T>::max();
template <class T>
constexpr T minus_infinity = std::numeric_limits<T>::min();
template <class T>
constexpr T zero_date = minus_infinity<T> + 1;

/// Stands for any timestamp too late to count in microseconds. No column keeps it.
constexpr std::int64_t beyond_count = plus_infinity<std::int64_t> - 1;

constexpr std::int32_t irregular_days = 10'000 * 512;

template <class T>
constexpr bool is_infinite(T value) {
    return value == plus_infinity<T> || value == minus_infinity<T>;
}
constexpr bool is_irregular(std::int32_t date) {
    return date >= zero_date<std::int32_t> && date < zero_date<std::int32_t> + irregular_days;
}
constexpr bool is_irregular(std::int64_t timestamp) {
    return timestamp >= zero_date<std::int64_t> &&
           timestamp < zero_date<std::int64_t> + irregular_days * micros_per_day;
}

// Counting years from March puts the leap day last.
constexpr std::int64_t march_of_year_0 = -719'468;
inline constexpr std::uint16_t usual_month_lengths[] = {31, 28, 31, 30, 31, 30,
                                                        31, 31, 30, 31, 30, 31};
inline constexpr std::uint16_t days_since_march[] = {306, 337, 0,   31,  61,  92,
                                                     122, 153, 184, 214, 245, 275};

/// `make_date` for leap days, irregular dates and years outside 1 to 9999.
std::int32_t make_rare_date(int year, int month, int day);
/// An irregular date if there is no such day; that needs a year from 0 to 9999.
[[gnu::always_inline]] inline std::int32_t make_date(CivilDate date) {
    const auto month = static_cast<unsigned>(date.month - 1);
    if (date.year <= 0 || date.year > 9999 || month >= 12 ||
        static_cast<unsigned>(date.day - 1) >= usual_month_lengths[month]) [[unlikely]]
        return make_rare_date(date.year, date.month, date.day);
    const unsigned years = date.year - (month < 2 ? 1 : 0);
    return static_cast<std::int32_t>(march_of_year_0 + years * 365 + years / 4 - years / 100 +
                                     years / 400 + days_since_march[month] + date.day - 1);
}
/// Nothing if the result is too far out to count in microseconds.
std::optional<std::int64_t> make_timestamp(std::int32_t date, std::int64_t time_of_day);
CivilDate civil_date(std::int32_t date);
/// The date and the time of day.
std::pair<std::int32_t, std::int64_t> split_timestamp(std::int64_t timestamp);

/// ISO 8601 with a space for the T, and no trailing zeros in the fraction.
void format_date(std::int32_t date, Bytes& out);
void format_time(std::int64_t time, Bytes& out);
void format_timestamp(std::int64_t timestamp, Bytes& out);

/// The month whose English name starts with these three or more letters, in any case.
std::optional<int> month_named(std::string_view word);

struct ParsedTimestamp {
    /// In UTC if the text has an offset.
    std::int64_t value;
    bool has_time;
    std::optional<int> offset_seconds;
};

/// The usual case, quickly: YYYY-MM-DD, and a day that exists.
[[gnu::always_inline]] inline std::optional<std::int32_t> scan_plain_date(std::string_view text) {
    if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
    const std::uint64_t digits =
        (load<std::uint32_t>(text.data()) | std::uint64_t{load<std::uint16_t>(&text[5])} << 32 |
         std::uint64_t{load<std::uint16_t>(&text[8])} << 48) ^
        ascii_zeros;
    // A byte past 9 has, or gets, a high bit.
    if (((digits | (digits + 0x0606'0606'0606'0606)) & 0xF0F0'F0F0'F0F0'F0F0) != 0)
        return std::nullopt;
    const std::uint64_t pairs = digits * 10 + (digits >> 8);
    const auto pair = [pairs](int place) { return static_cast<int>(pairs >> 16 * place & 255); };
    const int year = pair(0) * 100 + pair(1);
    const std::int32_t date = make_date({year, pair(2), pair(3)});
    if (year == 0 || date < march_of_year_0) return std::nullopt;
    return date;
}

std::optional<std::int32_t> parse_date(std::string_view text);
std::optional<std::int64_t> parse_time(std::string_view text);
std::optional<ParsedTimestamp> parse_timestamp(std::string_view text);

std::string timestamp_text(std::int64_t time);

}  // namespace rowhaul
