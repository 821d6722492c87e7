#include "app/project/schedule.hpp"

#include <map>

#include "base/fail.hpp"
#include "base/strings.hpp"

namespace rowhaul::project {
namespace {

struct FieldRule {
    std::string_view name;
    std::int64_t least;
    std::int64_t most;
    /// The names of the values from `least` on.
    std::string_view words;
};

std::optional<std::int64_t> value_of(const std::string& text, const FieldRule& rule) {
    const Strings words = split(rule.words, ' ');
    const auto word = std::ranges::find(words, text);
    if (word != words.end()) return rule.least + (word - words.begin());
    const auto number = to_integer(text);
    return number >= rule.least && number <= rule.most ? number : std::nullopt;
}

/// Adds `*`, `5` or `1-5`, each with an optional `/step`. Returns false if it is none of them.
bool add_part(const std::string& part, const FieldRule& rule, Schedule::Field& field) {
    const auto slash = part.find('/');
    const bool has_step = slash != std::string::npos;
    const auto step = has_step ? to_integer(part.substr(slash + 1)) : 1;
    const std::string range = part.substr(0, slash);
    const auto dash = range.find('-');
    const auto first = range == "*" ? rule.least : value_of(range.substr(0, dash), rule);
    auto last = dash != std::string::npos  ? value_of(range.substr(dash + 1), rule)
                : range == "*" || has_step ? rule.most
                                           : first;
    if (range.ends_with("-sun") && first > 0) last = 7;
    if (!first || !last || first > last || step < 1 || step > rule.most) return false;
    for (std::int64_t value = *first; value <= *last; value += *step) field.set(value);
    return true;
}

Schedule::Field parse_field(const std::string& text, const FieldRule& rule) {
    Schedule::Field field;
    for (const std::string& part : split(text, ',')) {
        if (add_part(part, rule, field)) continue;
        fail(ErrorKind::usage, "the {} is {}; it takes *, or values and ranges from {} to {}",
             rule.name, text, rule.least, rule.most);
    }
    return field;
}

bool has_a_day(const Schedule& schedule) {
    constexpr std::array longest{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (std::size_t month = 1; month <= longest.size(); ++month) {
        for (int day = 1; day <= longest.at(month - 1); ++day) {
            if (schedule.months[month] && schedule.days[day]) return true;
        }
    }
    return schedule.either_day;
}

}  // namespace

Schedule parse_schedule(std::string_view text) {
    const std::map<std::string, std::string> words{
        {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"}};
    const std::string line = lower(one_line(text));
    const Strings fields = split(words.contains(line) ? words.at(line) : line, ' ');
    if (fields.size() != 5) {
        fail(ErrorKind::usage,
             "write five fields (minute, hour, day, month, weekday) as in \"0 2 * * *\", or "
             "@hourly, @daily, @weekly, @monthly or @yearly");
    }
    Schedule schedule{
        .minutes = parse_field(fields[0], {"minute", 0, 59, ""}),
        .hours = parse_field(fields[1], {"hour", 0, 23, ""}),
        .days = parse_field(fields[2], {"day", 1, 31, ""}),
        .months = parse_field(fields[3],
                              {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}),
        .weekdays = parse_field(fields[4], {"weekday", 0, 7, "sun mon tue wed thu fri sat"}),
        .either_day = !fields[2].starts_with('*') && !fields[4].starts_with('*')};
    if (schedule.weekdays[7]) schedule.weekdays.set(0).reset(7);
    if (!has_a_day(schedule)) fail(ErrorKind::usage, "none of its months has such a day");
    return schedule;
}

}  // namespace rowhaul::project
