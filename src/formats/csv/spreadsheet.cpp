#include "formats/csv/spreadsheet.hpp"

#include <array>

#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul {
namespace {

constexpr auto npos = std::string_view::npos;

/// The full-width signs count too, in East Asian locales.
bool starts_formula(std::string_view text) {
    constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    const auto* const first = std::ranges::find_if(text, [](unsigned char c) { return c > ' '; });
    const std::string_view rest(first, text.end());
    return std::ranges::any_of(signs, [&](auto sign) { return rest.starts_with(sign); });
}

/// A word that can be part of a number, a date or a time.
bool is_word_of_a_value(std::string_view word) {
    return one_of(word, {"", "e", "t", "am", "pm", "€", "£", "¥"}) || month_named(word);
}

/// 00123, 1/2, 1e5, 12%, SEPT2, TRUE, #N/A
bool looks_like_a_value(std::string_view text) {
    constexpr std::string_view marks = "0123456789 .,:/+-%$()";
    if (text.size() > 400) return false;
    const std::string lowered = lower(trim(text));
    if (one_of(lowered, {"true", "false", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!",
                         "#div/0!"}))
        return true;
    for (std::string_view rest = lowered; !rest.empty();) {
        const std::size_t end = std::min(rest.find_first_of(marks), rest.size());
        if (!is_word_of_a_value(rest.substr(0, end))) return false;
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return std::ranges::any_of(text, is_digit);
}

}  // namespace

bool spreadsheet_bends(const Cell& cell) {
    const std::string_view text = cell.text;
    if (cell.shape == Shape::number) {
        // A spreadsheet keeps 15 digits.
        const auto digits = scan_number(text);
        if (!digits) return starts_formula(text);
        return !digits->is_zero() && digits->highest() - digits->lowest() >= 15;
    }
    if (cell.shape < Shape::text) return starts_formula(text);
    return (!text.empty() && std::string_view("'\t\r\n").find(text[0]) != npos) ||
           starts_formula(text) || looks_like_a_value(text);
}

}  // namespace rowhaul
