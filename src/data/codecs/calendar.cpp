#include "data/codecs/calendar.hpp"

#include <array>
#include <charconv>

namespace rowhaul {
namespace {

constexpr std::int64_t days_per_era = 146'097;  // 400 years

std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

bool exists(CivilDate date) {
    if (date.month < 1 || date.month > 12 || date.day < 1) return false;
    if (date.day <= usual_month_lengths[date.month - 1]) return true;
    return date.month == 2 && date.day == 29 && date.year % 4 == 0 &&
           (date.year % 100 != 0 || date.year % 400 == 0);
}

char* two_digits(char* at, std::int64_t value) {
    at[0] = static_cast<char>('0' + value / 10);
    at[1] = static_cast<char>('0' + value % 10);
    return at + 2;
}

/// Reads text from left to right. After a mismatch `ok` stays false.
struct Cursor {
    std::string_view rest;
    bool ok = true;

    bool take(char c) {
        if (!rest.starts_with(c)) return false;
        rest.remove_prefix(1);
        return true;
    }
    void expect(char c) { ok = take(c) && ok; }
    bool done() const { return ok && rest.empty(); }

    int number(std::size_t least_digits, std::size_t most_digits, int max) {
        int value = 0;
        std::size_t count = 0;
        for (; count < std::min(most_digits, rest.size()) && is_digit(rest[count]); ++count) {
            value = value * 10 + (rest[count] - '0');
        }
        rest.remove_prefix(count);
        ok = ok && count >= least_digits && value <= max;
        return value;
    }

    /// The usual case of `time`'s start, quickly: the seconds of HH:MM:SS, with hours below 24.
    std::optional<std::int64_t> plain_clock() {
        if (rest.size() < 8) return std::nullopt;
        const std::uint64_t digits =
            load<std::uint64_t>(rest.data()) ^ load<std::uint64_t>("00:00:00");
        // Adding makes a byte that is too large overflow into its upper half.
        if (((digits | (digits + 0x060A'0F06'0A0F'060D)) & 0xF0F0'F0F0'F0F0'F0F0) != 0)
            return std::nullopt;
        const std::uint64_t pairs = digits * 10 + (digits >> 8);
        const auto hours = static_cast<std::int64_t>(pairs & 255);
        if (hours > 23) return std::nullopt;
        rest.remove_prefix(8);
        return hours * 3600 +
               static_cast<std::int64_t>((pairs >> 24 & 255) * 60 + (pairs >> 48 & 255));
    }

    std::int32_t date() {
        if (const auto plain = scan_plain_date(rest.substr(0, 10)))
            return rest.remove_prefix(10), *plain;
        const bool negative = take('-');
        const bool expanded = negative || take('+');
        const int year = number(4, expanded ? 7 : 4, 5'874'897);
        expect('-');
        const int month = number(2, 2, 12);
        expect('-');
        const CivilDate civil{negative ? -year : year, month, number(2, 2, 31)};
        ok = ok && (!expanded || exists(civil));
        const std::int32_t days = ok ? make_date(civil) : 0;
        // The earliest years would land among the irregular dates.
        ok = ok && !(expanded && is_irregular(days));
        return days;
    }

    std::int64_t time(int max_hours) {
        const auto clock = plain_clock();
        std::int64_t seconds = clock.value_or(0);
        if (!clock) {
            seconds = number(2, 9, max_hours) * std::int64_t{3600};
            expect(':');
            seconds += number(2, 2, 59) * 60;
            if (!take(':')) return seconds * micros_per_second;
            seconds += number(2, 2, 59);
        }
        if (!take('.')) return seconds * micros_per_second;
        const auto before = rest.size();
        std::int64_t fraction = number(1, 6, 999'999);
        for (auto digits = before - rest.size(); digits < 6; ++digits) fraction *= 10;
        while (take('0')) {
        }
        return seconds * micros_per_second + fraction;
    }

    std::optional<int> offset() {
        if (rest.empty()) return std::nullopt;
        take(' ');
        if (take('Z')) return 0;
        const bool negative = take('-');
        if (!negative) expect('+');
        int seconds = number(2, 2, 23) * 3600;
        if (take(':') || !rest.empty()) seconds += number(2, 2, 59) * 60;
        return negative ? -seconds : seconds;
    }
};

}  // namespace

std::int32_t make_rare_date(int its_year, int month, int day) {
    const CivilDate date{its_year, month, day};
    if (!exists(date))
        return zero_date<std::int32_t> + date.year * 512 + date.month * 32 + date.day;
    const int year = date.year - (date.month <= 2 ? 1 : 0);
    const std::int64_t era = floor_divide(year, 400);
    const auto year_of_era = static_cast<unsigned>(year - era * 400);
    const unsigned day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    const unsigned day_of_era =
        year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    return static_cast<std::int32_t>(march_of_year_0 + era * days_per_era + day_of_era);
}

CivilDate civil_date(std::int32_t date) {
    if (is_irregular(date)) {
        const int packed = date - zero_date<std::int32_t>;
        return {packed / 512, packed / 32 % 16, packed % 32};
    }
    const std::int64_t days = date - march_of_year_0;
    const std::int64_t era = floor_divide(days, days_per_era);
    const auto day_of_era = static_cast<unsigned>(days - era * days_per_era);
    const unsigned century = (4 * day_of_era + 3) / days_per_era;
    const unsigned day_of_century = day_of_era - century * 36'524;
    const unsigned year_of_century = (4 * day_of_century + 3) / 1461;
    const unsigned day_of_year = day_of_century - year_of_century * 1461 / 4;
    const unsigned from_march = (5 * day_of_year + 2) / 153;
    const auto year = era * 400 + century * 100 + year_of_century + (from_march >= 10 ? 1 : 0);
    return {static_cast<int>(year), static_cast<int>((from_march + 2) % 12 + 1),
            static_cast<int>(day_of_year - (153 * from_march + 2) / 5 + 1)};
}

std::optional<std::int64_t> make_timestamp(std::int32_t date, std::int64_t time_of_day) {
    if (is_irregular(date)) {
        return zero_date<std::int64_t> + (date - zero_date<std::int32_t>)*micros_per_day +
               time_of_day;
    }
    constexpr std::int32_t most_days = plus_infinity<std::int64_t> / micros_per_day - 2;
    if (date > most_days || date < irregular_days - most_days) return std::nullopt;
    return date * micros_per_day + time_of_day;
}

std::pair<std::int32_t, std::int64_t> split_timestamp(std::int64_t timestamp) {
    if (is_irregular(timestamp)) {
        const std::int64_t packed = timestamp - zero_date<std::int64_t>;
        return {zero_date<std::int32_t> + packed / micros_per_day, packed % micros_per_day};
    }
    const std::int64_t date = floor_divide(timestamp, micros_per_day);
    return {date, timestamp - date * micros_per_day};
}

void format_date(std::int32_t date, Bytes& out) {
    // A table has few distinct dates, and working one out costs more than the rest of a field.
    struct Known {
        std::int32_t date = plus_infinity<std::int32_t>;
        std::array<char, 12> text{};
    };
    static constinit thread_local std::array<Known, 4096> known;
    if (is_infinite(date)) return out.append(date > 0 ? "infinity" : "-infinity");
    Known& slot = known[static_cast<std::uint32_t>(date) % known.size()];
    char* const start = out.room(16);
    if (slot.date == date) {
        store(start, slot.text);
        return out.end_at(start + 10);
    }
    const CivilDate civil = civil_date(date);
    const int year = std::abs(civil.year);
    char* at = start;
    if (civil.year < 0 || year > 9999) *at++ = civil.year < 0 ? '-' : '+';
    if (year > 9999) at = std::to_chars(at, at + 4, year / 10'000).ptr;
    at = two_digits(two_digits(at, year / 100 % 100), year % 100);
    *at++ = '-';
    at = two_digits(at, civil.month);
    *at++ = '-';
    out.end_at(two_digits(at, civil.day));
    if (at == start + 8) slot = {date, load<decltype(slot.text)>(start)};
}

void format_time(std::int64_t time, Bytes& out) {
    char* at = out.room(32);
    if (time < 0) *at++ = '-';
    const std::int64_t seconds = std::abs(time / micros_per_second);
    const std::int64_t hours = seconds / 3600;
    at = hours < 100 ? two_digits(at, hours) : std::to_chars(at, at + 12, hours).ptr;
    *at++ = ':';
    at = two_digits(at, seconds / 60 % 60);
    *at++ = ':';
    at = two_digits(at, seconds % 60);
    if (const std::int64_t fraction = std::abs(time % micros_per_second); fraction != 0) {
        *at++ = '.';
        at = two_digits(at, fraction / 10'000);
        at = two_digits(two_digits(at, fraction / 100 % 100), fraction % 100);
        while (at[-1] == '0') --at;
    }
    out.end_at(at);
}

void format_timestamp(std::int64_t timestamp, Bytes& out) {
    if (is_infinite(timestamp)) return out.append(timestamp > 0 ? "infinity" : "-infinity");
    if (timestamp == beyond_count) return out.append("after 294246");
    const auto [date, time] = split_timestamp(timestamp);
    format_date(date, out);
    out.put(' ');
    format_time(time, out);
}

std::optional<int> month_named(std::string_view word) {
    constexpr std::array<std::string_view, 12> months{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    for (int month = 0; month < 12 && word.size() >= 3; ++month) {
        if (equal_ignoring_case(word, months.at(month).substr(0, word.size()))) return month + 1;
    }
    return std::nullopt;
}

std::optional<std::int32_t> parse_date(std::string_view text) {
    if (const auto date = scan_plain_date(text)) return date;
    if (text == "infinity") return plus_infinity<std::int32_t>;
    if (text == "-infinity") return minus_infinity<std::int32_t>;
    Cursor cursor{text};
    const std::int32_t date = cursor.date();
    return cursor.done() ? std::optional(date) : std::nullopt;
}

std::optional<std::int64_t> parse_time(std::string_view text) {
    Cursor cursor{text};
    const bool negative = cursor.take('-');
    const std::int64_t time = cursor.time(999'999'999);
    return cursor.done() ? std::optional(negative ? -time : time) : std::nullopt;
}

[[gnu::flatten]] std::optional<ParsedTimestamp> parse_timestamp(std::string_view text) {
    if (text == "infinity") return ParsedTimestamp{plus_infinity<std::int64_t>, false};
    if (text == "-infinity") return ParsedTimestamp{minus_infinity<std::int64_t>, false};
    Cursor cursor{text};
    const std::int32_t date = cursor.date();
    const bool has_time = cursor.take(' ') || cursor.take('T');
    const std::int64_t time = has_time ? cursor.time(23) : 0;
    const auto offset = has_time ? cursor.offset() : std::nullopt;
    if (!cursor.done() || (is_irregular(date) && offset.value_or(0) != 0)) return std::nullopt;
    const auto local = make_timestamp(date, time);
    if (!local) return std::nullopt;
    return ParsedTimestamp{*local - offset.value_or(0) * micros_per_second, has_time, offset};
}

std::string timestamp_text(std::int64_t time) {
    Bytes text;
    format_timestamp(time, text);
    return std::string(text.view());
}

}  // namespace rowhaul
