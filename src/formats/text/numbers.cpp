#include "formats/text/numbers.hpp"

namespace rowhaul::files {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

std::size_t copy_digits(std::string_view& text, Bytes& out) {
    const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    out.append(text.substr(0, count));
    text.remove_prefix(count);
    return count;
}

/// The sign between thousands at the start of `text`, or nothing.
std::string_view group_sign(std::string_view text, char mark) {
    for (const std::string_view sign : {mark == ',' ? "." : ",", " ", "'", "\u00A0", "\u202F"}) {
        if (text.starts_with(sign)) return sign;
    }
    return {};
}

}  // namespace

std::optional<PlainNumber> scan_long_number(std::string_view text, char mark) {
    std::uint64_t units = 0;
    const char* at = text.begin();
    for (; at != text.end() && is_digit(*at); ++at) units = units * 10 + (*at - '0');
    const auto whole = at - text.begin();
    if (whole == 0 || (whole > 1 && text[0] == '0')) return std::nullopt;
    const auto scale = std::max(text.end() - at - 1, 0L);
    if (whole + scale > 18 || (at != text.end() && (*at != mark || scale == 0)))
        return std::nullopt;
    for (at = text.end() - scale; at != text.end(); ++at) {
        if (!is_digit(*at)) return std::nullopt;
        units = units * 10 + (*at - '0');
    }
    return PlainNumber{static_cast<std::int64_t>(units), static_cast<int>(whole),
                       static_cast<int>(scale)};
}

std::optional<SpeltNumber> respell_number(std::string_view text, char mark, Bytes& scratch) {
    SpeltNumber number;
    scratch.clear();
    if (take(text, "-") || take(text, "\u2212")) scratch.put('-');
    const bool leading_zero = text.starts_with('0');
    const std::size_t leading = copy_digits(text, scratch);
    if (const auto sign = group_sign(text, mark); !sign.empty()) {
        if (leading == 0 || leading > 3 || leading_zero) return std::nullopt;
        while (take(text, sign)) {
            if (copy_digits(text, scratch) != 3) return std::nullopt;
        }
        number.grouped = true;
    }
    number.has_mark = take(text, {&mark, 1});
    if (number.has_mark) {
        scratch.put('.');
        copy_digits(text, scratch);
    }
    if (!text.empty() && (text[0] | 32) != 'e') return std::nullopt;
    scratch.append(text);
    number.standard = scratch.view();
    return scan_number(number.standard) ? std::optional(number) : std::nullopt;
}

std::string_view non_finite(std::string_view text) {
    if (equal_ignoring_case(text, "nan")) return "NaN";
    const bool negative = take(text, "-");
    if (!equal_ignoring_case(text, "inf") && !equal_ignoring_case(text, "infinity")) return {};
    return negative ? "-Infinity" : "Infinity";
}

}  // namespace rowhaul::files
