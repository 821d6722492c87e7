#include "data/check.hpp"

#include <charconv>
#include <cmath>

#include "base/utf8.hpp"
#include "data/codecs/array_literal.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/json.hpp"
#include "data/dynamic.hpp"

namespace rowhaul {
namespace {

constexpr ValueError too_long = "it is too long";
constexpr ValueError no_nan = "the type has no NaN";
constexpr ValueError no_infinity = "the type has no infinity";

ValueError check_range(const Type& type, std::int64_t value) {
    return value < type.min || value > type.max ? out_of_range : nullptr;
}

ValueError check_integer(const Type& type, const Values& values, std::size_t row) {
    const auto value = values.at<std::int64_t>(row);
    if (type.flavour == Flavour::year && value != 0 && value < 1901) return out_of_range;
    return check_range(type, value);
}

template <class Float>
ValueError check_float(const Type& type, const Values& values, std::size_t row) {
    const auto value = values.at<Float>(row);
    if (std::isnan(value)) return type.nan ? nullptr : no_nan;
    if (std::isinf(value)) return type.infinity ? nullptr : no_infinity;
    if (value == 0 && std::signbit(value) && !type.negative_zero) {
        return "the type would drop the sign of a negative zero";
    }
    if (type.precision == 0) return nullptr;
    char text[32];
    const char* end = std::to_chars(text, std::end(text), value).ptr;
    return scan_number({text, end})->fits(type.precision, type.scale) ? nullptr : too_precise;
}

ValueError check_packed_decimal(const Type& type, const Values& values, std::size_t row) {
    const auto value = values.at<Int128>(row);
    if (value == decimal_nan) return type.nan ? nullptr : no_nan;
    if (type.flavour == Flavour::unsigned64) return value >> 64 != 0 ? out_of_range : nullptr;
    return (value < 0 ? -value : value) < powers_of_ten[type.precision] ? nullptr : out_of_range;
}

ValueError check_wide_decimal(const Type& type, const Values& values, std::size_t row) {
    const auto text = values.bytes(row);
    if (text == "NaN") return type.nan ? nullptr : no_nan;
    const auto digits = scan_number(text);
    if (!digits) return type.infinity ? nullptr : no_infinity;
    if (type.precision == 0) {
        // The widest that any database keeps.
        const bool fits = digits->whole_digits() <= 131'072 && digits->written_scale() <= 16'383;
        return fits ? nullptr : out_of_range;
    }
    if (digits->fits(type.precision, type.scale)) return nullptr;
    return digits->lowest() < -type.scale ? too_precise : out_of_range;
}

ValueError check_fraction(const Type& type, std::int64_t micros) {
    const auto step = static_cast<std::int64_t>(powers_of_ten[std::max(6 - type.scale, 0)]);
    return micros % step == 0 ? nullptr : too_precise;
}

ValueError check_time(const Type& type, const Values& values, std::size_t row) {
    const auto time = values.at<std::int64_t>(row);
    const ValueError value_error = check_range(type, time);
    return value_error != nullptr ? value_error : check_fraction(type, time);
}

template <class T>
ValueError check_calendar(const Type& type, const Values& values, std::size_t row) {
    const auto value = values.at<T>(row);
    if (is_infinite(value)) return type.infinity ? nullptr : no_infinity;
    if (is_irregular(value)) {
        // Zoned columns have the zero date, but no other.
        const bool kept =
            type.irregular_dates && (type.kind != Kind::instant || value == zero_date<T>);
        if (!kept) return "there is no such day";
    } else if (value < type.min || value > type.max) {
        return out_of_range;
    }
    if (type.kind == Kind::date || type.scale == 6) return nullptr;
    return check_fraction(type, split_timestamp(value).second);
}

ValueError check_nul(const Type& type, const Values& values, std::size_t row) {
    return !type.nul && values.bytes(row).contains('\0') ? "it holds a NUL character" : nullptr;
}

ValueError check_text(const Type& type, const Values& values, std::size_t row) {
    const auto text = values.bytes(row);
    if (type.length > 0 && std::ssize(text) > type.length &&
        std::cmp_greater(count_characters(text), type.length)) {
        return too_long;
    }
    if (type.fixed && text.ends_with(' ')) return "its trailing spaces would be lost";
    return check_nul(type, values, row);
}

ValueError check_length(const Type& type, const Values& values, std::size_t row) {
    const auto length = std::ssize(values.bytes(row));
    if (type.length > 0 && length > type.length) return too_long;
    return type.fixed && length < type.length ? "it would be padded" : nullptr;
}

ValueError check_interval(const Type& type, const Values& values, std::size_t row) {
    const auto text = trim(values.bytes(row));
    if (const auto number = scan_number(text); number && !number->is_zero())
        return "a number has no unit; make an interval of it, such as '5 days', in a --query";
    if (!type.infinity && text.ends_with("infinity")) return no_infinity;
    return check_nul(type, values, row);
}

ValueError check_bits(const Type& type, const Values& values, std::size_t row) {
    if (values.bytes(row).find_first_not_of("01") != std::string_view::npos) {
        return "it is not a string of bits";
    }
    return check_length(type, values, row);
}

ValueError check_json(const Type& type, const Values& values, std::size_t row) {
    const auto traits = scan_json(values.bytes(row));
    if (!traits) return "it is not JSON";
    if (traits->depth > type.json.depth) return "it is nested too deeply";
    if (traits->long_numbers > type.json.long_numbers) return "a number in it would be rounded";
    if (traits->duplicate_keys > type.json.duplicate_keys)
        return "a repeated key in it would be lost";
    return traits->within(type.json) ? nullptr : "it holds \\u0000 or half a surrogate pair";
}

ValueError check_one_byte(const Type& type, const Values& values, std::size_t row) {
    const std::string_view text = values.bytes(row);
    const bool is_escape = text.size() == 4 && text[0] == '\\' && text[1] <= '3' &&
                           text.find_first_not_of("01234567", 1) == text.npos;
    return text.size() <= 1 || is_escape ? check_nul(type, values, row)
                                         : "it is longer than one byte";
}

ValueError check_label(const Type& type, const Values& values, std::size_t row) {
    return std::ranges::contains(type.labels, values.bytes(row)) ? nullptr
                                                                 : "it is not one of the labels";
}

ValueError check_set(const Type& type, const Values& values, std::size_t row) {
    auto next = type.labels.begin();
    for (const auto& member : split(values.bytes(row), ',')) {
        next = std::find(next, type.labels.end(), member);
        if (next == type.labels.end()) return "it is not a list of the labels, in their order";
        ++next;
    }
    return nullptr;
}

ValueError check_array(const Type& type, const Values& values, std::size_t row) {
    const Type& element = *type.element;
    const bool may_bend =
        is_number(element) || is_calendar(element) || element.kind == Kind::time ||
        element.kind == Kind::text || element.kind == Kind::json || element.kind == Kind::array ||
        element.flavour == Flavour::interval || element.flavour == Flavour::one_byte;
    if (!may_bend) return check_nul(type, values, row);
    Values parsed(element);
    for (const auto& text : array_elements(values.bytes(row))) {
        ValueError value_error = parser_for(element)(element, text, parsed);
        if (value_error == nullptr)
            value_error = check_for(element)(element, parsed, parsed.size() - 1);
        if (value_error != nullptr) return value_error;
        // The server reads the element's text itself, and ignores an offset that it cannot keep.
        if (element.kind != Kind::date && element.kind != Kind::timestamp) continue;
        const auto written = parse_timestamp(text);
        if (written && written->offset_seconds.value_or(0) != 0) return "its offset would be lost";
    }
    return nullptr;
}

ValueError check_dynamic(const Type&, const Values& values, std::size_t row) {
    const Dynamic value(values.bytes(row));
    return value.type != Dynamic::text || is_utf8(value.bytes) ? nullptr : "it is not valid UTF-8";
}

bool holds_specials(const Type& wide, const Type& narrow) {
    return wide.nan >= narrow.nan && wide.infinity >= narrow.infinity &&
           wide.negative_zero >= narrow.negative_zero && wide.nul >= narrow.nul &&
           wide.irregular_dates >= narrow.irregular_dates;
}

bool holds_digits(const Type& wide, const Type& narrow) {
    if (wide.precision == 0) return true;
    return narrow.precision > 0 && wide.scale >= narrow.scale &&
           wide.precision - wide.scale >= narrow.precision - narrow.scale;
}

}  // namespace

ValueCheck check_for(const Type& type) {
    const bool labels_known = type.flavour != Flavour::unsure_labels;
    switch (type.kind) {
    case Kind::integer: return check_integer;
    case Kind::float32: return check_float<float>;
    case Kind::float64: return check_float<double>;
    case Kind::decimal: return is_packed_decimal(type) ? check_packed_decimal : check_wide_decimal;
    case Kind::date: return check_calendar<std::int32_t>;
    case Kind::time: return check_time;
    case Kind::timestamp:
    case Kind::instant: return check_calendar<std::int64_t>;
    case Kind::binary: return check_length;
    case Kind::text: return check_text;
    case Kind::json: return check_json;
    case Kind::bits: return check_bits;
    case Kind::enumeration: return labels_known ? check_label : nullptr;
    case Kind::set: return labels_known ? check_set : nullptr;
    case Kind::array: return check_array;
    case Kind::other:
        if (type.flavour == Flavour::one_byte) return check_one_byte;
        return type.flavour == Flavour::interval ? check_interval : check_nul;
    case Kind::dynamic: return type.flavour == Flavour::utf8_only ? check_dynamic : nullptr;
    default: return nullptr;
    }
}

bool holds(const Type& wide, const Type& narrow) {
    if (wide.kind != narrow.kind || !holds_specials(wide, narrow)) return false;
    const bool narrowed = wide.flavour == Flavour::year || wide.flavour == Flavour::unsigned64 ||
                          wide.flavour == Flavour::utf8_only || wide.flavour == Flavour::interval ||
                          wide.flavour == Flavour::one_byte;
    if (narrowed && narrow.flavour != wide.flavour) return false;
    const bool long_enough =
        wide.length == 0 || (narrow.length > 0 && narrow.length <= wide.length);
    switch (wide.kind) {
    case Kind::float32:
    case Kind::float64:
    case Kind::decimal: return holds_digits(wide, narrow);
    case Kind::text: return long_enough && (!wide.fixed || narrow.fixed);
    case Kind::binary:
    case Kind::bits: return wide.fixed ? narrow.fixed && narrow.length == wide.length : long_enough;
    case Kind::json: return narrow.json.within(wide.json);
    case Kind::enumeration:
    case Kind::set:
        return wide.labels == narrow.labels &&
               (narrow.flavour != Flavour::unsure_labels || wide.flavour == narrow.flavour);
    case Kind::array: return holds(*wide.element, *narrow.element);
    default: return wide.min <= narrow.min && wide.max >= narrow.max && wide.scale >= narrow.scale;
    }
}

}  // namespace rowhaul
