#include "formats/text/dates.hpp"

namespace rowhaul::files {
namespace {

/// A number or a month's name.
struct DatePart {
    int value = 0;
    /// 0 for a name.
    std::size_t digits = 0;

    bool is_name() const { return digits == 0; }
    bool is_year() const { return digits == 4; }
    bool is_short() const { return digits == 1 || digits == 2; }
};

bool is_letter(char c) {
    return (c | 32) >= 'a' && (c | 32) <= 'z';
}

std::string_view take_while(std::string_view& text, bool (*belongs)(char)) {
    const auto run = text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
    text.remove_prefix(run.size());
    return run;
}

std::optional<DatePart> take_part(std::string_view& text) {
    if (const auto digits = take_while(text, is_digit); !digits.empty()) {
        if (digits.size() > 4) return std::nullopt;
        return DatePart{static_cast<int>(*to_integer(digits)), digits.size()};
    }
    const auto month = month_named(take_while(text, is_letter));
    return month ? std::optional(DatePart{*month}) : std::nullopt;
}

std::string_view take_separator(std::string_view& text) {
    return take_while(text, [](char c) { return std::string_view("/.-, ").contains(c); });
}

std::optional<CivilDate> take_date(std::string_view& text, DateOrder order) {
    const auto first = take_part(text);
    const auto separator = take_separator(text);
    if (!first || separator.empty()) return std::nullopt;
    const auto second = take_part(text);
    const auto second_separator = take_separator(text);
    const auto third = take_part(text);
    if (!second || !third || second_separator.empty()) return std::nullopt;
    const bool named = first->is_name() || second->is_name();
    if (!named && (separator != second_separator || !one_of(separator, {"/", ".", "-"})))
        return std::nullopt;
    if (first->is_year() && second->digits <= 2 && third->is_short())
        return CivilDate{first->value, second->value, third->value};
    // The century of a year of two digits would be a guess.
    if (!third->is_year() || first->digits > 2 || second->digits > 2) return std::nullopt;
    if (first->is_name() && second->is_name()) return std::nullopt;
    if (named) order = first->is_name() ? DateOrder::month_first : DateOrder::day_first;
    if (order == DateOrder::unknown && first->value != second->value) return std::nullopt;
    return order == DateOrder::month_first ? CivilDate{third->value, first->value, second->value}
                                           : CivilDate{third->value, second->value, first->value};
}

void put_two_digits(int value, Bytes& out) {
    out.put(static_cast<char>('0' + value / 10));
    out.put(static_cast<char>('0' + value % 10));
}

/// Takes a last word, in any case, and the spaces before it.
bool take_ending(std::string_view& text, std::string_view word) {
    if (text.size() < word.size() ||
        !equal_ignoring_case(text.substr(text.size() - word.size()), word))
        return false;
    text = without_padding(text.substr(0, text.size() - word.size()));
    if (text.ends_with("\u202F")) text.remove_suffix(3);
    return true;
}

bool append_time(std::string_view text, Bytes& out) {
    const auto digits = take_while(text, is_digit);
    if (digits.empty() || digits.size() > 2 || !text.starts_with(':')) return false;
    auto hour = static_cast<int>(*to_integer(digits));
    const bool in_utc = take_ending(text, "UTC") || take_ending(text, "GMT");
    const bool afternoon = take_ending(text, "PM");
    if (afternoon || take_ending(text, "AM")) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    put_two_digits(hour, out);
    out.append(text);
    if (in_utc) out.put('Z');
    return true;
}

}  // namespace

std::optional<std::string_view> respell_date(std::string_view text, DateOrder order,
                                             Bytes& scratch) {
    const auto date = take_date(text, order);
    if (!date || date->month > 12 || date->day > 31) return std::nullopt;
    scratch.clear();
    put_two_digits(date->year / 100, scratch);
    put_two_digits(date->year % 100, scratch);
    for (const int part : {date->month, date->day}) {
        scratch.put('-');
        put_two_digits(part, scratch);
    }
    if (text.empty()) return scratch.view();
    if (take_while(text, [](char c) { return c == ' ' || c == ',' || c == 'T'; }).empty())
        return std::nullopt;
    scratch.put(' ');
    return append_time(text, scratch) ? std::optional(scratch.view()) : std::nullopt;
}

std::optional<std::string_view> respell_time(std::string_view text, Bytes& scratch) {
    scratch.clear();
    return append_time(text, scratch) ? std::optional(scratch.view()) : std::nullopt;
}

}  // namespace rowhaul::files
