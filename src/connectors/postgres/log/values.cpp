#include "connectors/postgres/log/values.hpp"

#include <charconv>

#include "base/format.hpp"
#include "connectors/postgres/types.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul::postgres {
namespace {

ValueError decode_verbatim(const Type&, std::string_view text, Values& out) {
    out.push_bytes(text);
    return nullptr;
}

ValueError decode_boolean(const Type&, std::string_view text, Values& out) {
    out.push(text == "t");
    return nullptr;
}

template <class Number>
ValueError decode_number(const Type&, std::string_view text, Values& out) {
    Number value{};
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
    if (fault != std::errc() || end != text.end()) return "it is not a number";
    out.push(value);
    return nullptr;
}

ValueError decode_bytea(const Type&, std::string_view text, Values& out) {
    const auto bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
    if (!bytes) return "it is not hexadecimal";
    out.push_bytes(*bytes);
    return nullptr;
}

/// ISO 8601 has a year 0 where PostgreSQL has 1 BC, and a sign before a long year.
ValueError decode_calendar(const Type& type, std::string_view text, Values& out) {
    const bool before_christ = text.ends_with(" BC");
    const auto year_digits = text.find('-');
    if (text.ends_with("infinity") || (year_digits == 4 && !before_christ))
        return parser_for(type)(type, text, out);
    const auto year = to_integer(text.substr(0, year_digits));
    if (before_christ) text.remove_suffix(3);
    if (year < 1 || year_digits > text.size()) return "it has no year";
    const std::string iso =
        formatted("{:+05}{}", before_christ ? 1 - *year : *year, text.substr(year_digits));
    const ValueError value_error = parser_for(type)(type, iso, out);
    if (value_error == nullptr || type.kind == Kind::date || before_christ) return value_error;
    out.push(beyond_count);
    return nullptr;
}

}  // namespace

TextDecoder text_decoder_for(const Type& type) {
    if (type.wire == money || is_money_array(type) ||
        (type.kind == Kind::json && type.flavour == Flavour::composite))
        return nullptr;
    if (type.kind == Kind::boolean) return decode_boolean;
    if (type.kind == Kind::integer) return decode_number<std::int64_t>;
    if (type.kind == Kind::float32) return decode_number<float>;
    if (type.kind == Kind::float64) return decode_number<double>;
    if (type.kind == Kind::binary) return decode_bytea;
    if (is_calendar(type)) return decode_calendar;
    return width_of(type) > 0 ? parser_for(type) : decode_verbatim;
}

}  // namespace rowhaul::postgres
