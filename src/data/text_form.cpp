#include "data/text_form.hpp"

#include <charconv>
#include <cmath>

#include "base/utf8.hpp"
#include "data/codecs/array_literal.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/eight_digits.hpp"
#include "data/codecs/uuid.hpp"
#include "data/dynamic.hpp"

namespace rowhaul {
namespace {

constexpr ValueError not_a_number = "it is not a number";

template <class Float>
void format_shortest(Float value, bool plain, Bytes& out) {
    if (std::isnan(value)) return out.append("NaN");
    if (std::isinf(value)) return out.append(value < 0 ? "-Infinity" : "Infinity");
    constexpr std::size_t longest = 400;
    char* at = out.room(longest);
    out.end_at(plain ? std::to_chars(at, at + longest, value, std::chars_format::fixed).ptr
                     : std::to_chars(at, at + longest, value).ptr);
}

void format_dynamic(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const Dynamic value(values.bytes(row));
    if (value.type == Dynamic::integer) return format_integer(value.as_integer(), out);
    if (value.type != Dynamic::real) return out.append(value.bytes);
    const std::size_t start = out.size();
    format_float(value.as_real(), false, out);
    // Keeps the real 1.0 apart from the integer 1.
    if (out.view().find_first_not_of("-0123456789", start) == std::string_view::npos) {
        out.append(".0");
    }
}

void format_instant(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto instant = values.at<std::int64_t>(row);
    format_timestamp(instant, out);
    if (!is_infinite(instant)) out.append("+00:00");
}

template <class T, void (*format)(T, Bytes&)>
void format_as(const Type&, const Values& values, std::size_t row, Bytes& out) {
    format(values.at<T>(row), out);
}

template <class Float>
void format_any_float(Float value, Bytes& out) {
    format_shortest(value, false, out);
}

/// "007" is more likely a code than a number, and would lose its zeros.
std::optional<Digits> scan_unpadded(std::string_view text) {
    const auto digits = scan_number(text);
    return digits && digits->whole.size() > 1 && digits->whole[0] == '0' ? std::nullopt : digits;
}

ValueError unreadable_number(std::string_view text) {
    return scan_number(text) ? "its leading zeros would be lost" : not_a_number;
}

bool is_non_finite(std::string_view text) {
    return one_of(text, {"NaN", "Infinity", "-Infinity"});
}

ValueError parse_boolean(const Type&, std::string_view text, Values& out) {
    const std::string word = lower(text);
    const bool truth = one_of(word, {"1", "t", "true"});
    if (!truth && !one_of(word, {"0", "f", "false"})) return "it is neither true nor false";
    out.push(truth);
    return nullptr;
}

ValueError parse_integer(const Type&, std::string_view text, Values& out) {
    const auto digits = scan_unpadded(text);
    if (!digits) return unreadable_number(text);
    if (digits->fraction_digits() > 0) return too_precise;
    if (digits->whole_digits() > 19) return out_of_range;
    const Int128 value = pack(*digits, 0);
    if (value != static_cast<std::int64_t>(value)) return out_of_range;
    out.push(static_cast<std::int64_t>(value));
    return nullptr;
}

template <class Float>
ValueError parse_float(const Type&, std::string_view text, Values& out) {
    const auto digits = scan_unpadded(text);
    if (!digits && !is_non_finite(text)) return unreadable_number(text);
    Float value = 0;
    if (text[0] == '+') text.remove_prefix(1);
    if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) return out_of_range;
    const auto reads_back = [&](std::chars_format format) {
        char buffer[400];
        const char* end = std::to_chars(buffer, std::end(buffer), value, format).ptr;
        return scan_number({buffer, end})->equals(*digits);
    };
    // A whole number that is written out must be the float's own value, not one that prints alike.
    if (digits && !reads_back(std::chars_format::fixed) &&
        (digits->exponent == 0 || !reads_back(std::chars_format::scientific))) {
        return too_precise;
    }
    out.push(value);
    return nullptr;
}

ValueError parse_packed_decimal(const Type& type, std::string_view text, Values& out) {
    if (text == "NaN") {
        out.push(decimal_nan);
        return nullptr;
    }
    const auto digits = scan_unpadded(text);
    if (!digits) return is_non_finite(text) ? out_of_range : unreadable_number(text);
    if (digits->fraction_digits() > type.scale) return too_precise;
    if (!digits->fits(type.precision, type.scale)) return out_of_range;
    out.push(pack(*digits, type.scale));
    return nullptr;
}

ValueError parse_wide_decimal(const Type& type, std::string_view text, Values& out) {
    if (is_non_finite(text)) {
        out.push_bytes(text);
        return nullptr;
    }
    const auto digits = scan_unpadded(text);
    if (!digits) return unreadable_number(text);
    const int scale = type.precision == 0 ? digits->written_scale()
                                          : std::max(type.scale, digits->fraction_digits());
    format_plain(*digits, scale, out.open_value());
    out.end_value();
    return nullptr;
}

ValueError parse_date_value(const Type&, std::string_view text, Values& out) {
    auto date = parse_date(text);
    if (!date) {
        const auto timestamp = parse_timestamp(text);
        if (!timestamp) return "it is not a date of the form YYYY-MM-DD";
        const auto [day, time] = split_timestamp(timestamp->value);
        if (time != 0) return "its time of day would be lost";
        date = day;
    }
    out.push(*date);
    return nullptr;
}

ValueError parse_time_value(const Type&, std::string_view text, Values& out) {
    const auto time = parse_time(text);
    if (!time) return "it is not a time of the form HH:MM:SS, in microseconds at the finest";
    out.push(*time);
    return nullptr;
}

ValueError parse_timestamp_value(const Type&, std::string_view text, Values& out) {
    const auto timestamp = parse_timestamp(text);
    if (!timestamp) {
        return "it is not a time of the form YYYY-MM-DD HH:MM:SS, in microseconds at the finest";
    }
    out.push(timestamp->value);
    return nullptr;
}

ValueError parse_uuid(const Type&, std::string_view text, Values& out) {
    if (is_canonical_uuid(text)) return out.push_bytes(text), nullptr;
    std::string digits = lower(replace_all(text, "-", ""));
    if (digits.size() != 32 || !from_hex(digits)) return "it is not a UUID";
    for (const int dash : {8, 13, 18, 23}) digits.insert(dash, "-");
    if (text.contains('-') && !equal_ignoring_case(text, digits)) return "it is not a UUID";
    out.push_bytes(digits);
    return nullptr;
}

ValueError parse_text(const Type&, std::string_view text, Values& out) {
    if (!is_utf8(text)) return "it is not valid UTF-8";
    out.push_bytes(text);
    return nullptr;
}

ValueError parse_array(const Type& type, std::string_view text, Values& out) {
    const bool of_json = type.element != nullptr && type.element->kind == Kind::json;
    const auto converted = array_literal_from_json(text, of_json);
    return parse_text(type, converted ? *converted : text, out);
}

}  // namespace

void format_float(double value, bool plain, Bytes& out) {
    format_shortest(value, plain, out);
}

void format_integer(std::int64_t value, Bytes& out) {
    char* at = out.room(20);
    if (static_cast<std::uint64_t>(value) >= eight_digits_limit)
        return out.end_at(std::to_chars(at, at + 20, value).ptr);
    const std::uint64_t digits = spread_digits(value);
    const int zeros = leading_zero_digits(digits);
    store(at, (digits | ascii_zeros) >> 8 * zeros);
    out.end_at(at + 8 - zeros);
}

Formatter formatter_for(const Type& type) {
    if (is_packed_decimal(type)) {
        return [](const Type& decimal, const Values& values, std::size_t row, Bytes& out) {
            format_decimal(values.at<Int128>(row), decimal.scale, out);
        };
    }
    switch (type.kind) {
    case Kind::boolean:
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            out.append(values.at<bool>(row) ? "true" : "false");
        };
    case Kind::integer: return format_as<std::int64_t, format_integer>;
    case Kind::float32: return format_as<float, format_any_float<float>>;
    case Kind::float64: return format_as<double, format_any_float<double>>;
    case Kind::date: return format_as<std::int32_t, format_date>;
    case Kind::time: return format_as<std::int64_t, format_time>;
    case Kind::timestamp: return format_as<std::int64_t, format_timestamp>;
    case Kind::instant: return format_instant;
    case Kind::dynamic: return format_dynamic;
    default:
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            out.append_piece(values.bytes(row));
        };
    }
}

Parser parser_for(const Type& type) {
    switch (type.kind) {
    case Kind::boolean: return parse_boolean;
    case Kind::integer: return parse_integer;
    case Kind::float32: return parse_float<float>;
    case Kind::float64: return parse_float<double>;
    case Kind::decimal: return is_packed_decimal(type) ? parse_packed_decimal : parse_wide_decimal;
    case Kind::date: return parse_date_value;
    case Kind::time: return parse_time_value;
    case Kind::timestamp:
    case Kind::instant: return parse_timestamp_value;
    case Kind::uuid: return parse_uuid;
    case Kind::array: return parse_array;
    case Kind::binary:
    case Kind::opaque:
        return [](const Type&, std::string_view text, Values& out) -> ValueError {
            out.push_bytes(text);
            return nullptr;
        };
    case Kind::dynamic:
        return [](const Type&, std::string_view text, Values& out) -> ValueError {
            Dynamic::push_bytes(out, Dynamic::text, text);
            return nullptr;
        };
    default: return parse_text;
    }
}

std::string text_form(const Type& type, const Values& values, std::size_t row) {
    Bytes text;
    formatter_for(type)(type, values, row, text);
    return std::string(text.view());
}

std::string display_form(const Type& type, const Values& values, std::size_t row) {
    if (values.is_null(row)) return "NULL";
    constexpr std::size_t longest = 80;
    const std::string text = text_form(type, values, row);
    const auto is_control = [](char c) { return c >= 0 && c < ' '; };
    if (!is_utf8(text) || type.kind == Kind::binary || type.kind == Kind::opaque) {
        return "0x" + to_hex(text.substr(0, longest / 2)) +
               (text.size() > longest / 2 ? "..." : "");
    }
    std::string shown;
    const auto prefix = utf8_prefix(text, longest);
    for (const char c : prefix)
        shown += is_control(c) ? "\\x" + to_hex({&c, 1}) : std::string(1, c);
    if (prefix.size() < text.size()) shown += "...";
    const bool number = type.kind == Kind::dynamic
                            ? Dynamic(values.bytes(row)).type <= Dynamic::real
                            : is_number(type);
    return number ? shown : quoted(shown, '\'');
}

}  // namespace rowhaul
