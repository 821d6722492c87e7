#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "core/bytes.hpp"
#include "core/type.hpp"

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

/// An irregular date if there is no such day; that needs a year from 0 to 9999.
std::int32_t make_date(CivilDate date);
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

std::optional<std::int32_t> parse_date(std::string_view text);
std::optional<std::int64_t> parse_time(std::string_view text);
std::optional<ParsedTimestamp> parse_timestamp(std::string_view text);

}  // namespace rowhaul
