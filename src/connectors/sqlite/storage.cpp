#include "connectors/sqlite/storage.hpp"

#include <charconv>
#include <cmath>

#include "base/format.hpp"
#include "connectors/sqlite/types.hpp"
#include "data/codecs/decimal.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul::sqlite {
namespace {

constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;

Stored refuse(std::string_view reason) {
    return {.type = Stored::refused, .bytes = reason};
}

Stored store_integer(const Type& type, std::int64_t value) {
    if (type.wire == real && (value > exact_in_double || value < -exact_in_double))
        return refuse("it would be rounded");
    return {.type = Stored::integer, .as_integer = value};
}

Stored store_real(const Type& type, double value, Bytes& scratch) {
    if (type.wire == text) {
        // SQLite's own conversion may drop digits.
        scratch.clear();
        format_float(value, false, scratch);
        return {.type = Stored::text, .bytes = scratch.view()};
    }
    if (value == 0 && std::signbit(value) && type.wire != none)
        return refuse("the type would drop the sign of a negative zero");
    return {.type = Stored::real, .as_real = value};
}

/// A number for a column that stores numbers, if an integer or a double gives it back.
Stored store_digits(const Type& type, std::string_view number, Bytes& scratch) {
    const auto digits = scan_number(number);
    if (!digits) return refuse("the type has no NaN or infinity");
    if (digits->fraction_digits() == 0 && digits->whole_digits() <= 19) {
        const Int128 value = pack(*digits, 0);
        if (value == static_cast<std::int64_t>(value))
            return store_integer(type, static_cast<std::int64_t>(value));
    }
    const Type double_type{.kind = Kind::float64};
    Values parsed(double_type);
    if (const ValueError value_error = parser_for(double_type)(double_type, number, parsed))
        return refuse(value_error);
    return store_real(type, parsed.at<double>(0), scratch);
}

/// SQLite's test ends at a NUL, and takes an exponent of any size.
bool reads_as_number(std::string_view value) {
    const auto number = trim(value.substr(0, value.find('\0')));
    const auto mark = number.find_first_of("eE");
    auto exponent = mark == std::string_view::npos ? "0" : number.substr(mark + 1);
    if (exponent.starts_with('+') || exponent.starts_with('-')) exponent.remove_prefix(1);
    return !exponent.empty() && std::ranges::all_of(exponent, is_digit) &&
           scan_number(number.substr(0, mark));
}

Stored store_text(const Type& type, std::string_view value, Bytes& scratch) {
    if (type.wire == text || type.wire == none || !reads_as_number(value))
        return {.type = Stored::text, .bytes = value};
    // The column turns it into a number, which must read as the same text.
    const Stored number = store_digits(type, trim(value), scratch);
    Bytes shown;
    if (number.type == Stored::integer) format_integer(number.as_integer, shown);
    if (number.type == Stored::real) format_float(number.as_real, true, shown);
    return shown.view() == value ? number
                                 : refuse("the column would turn this text into another number");
}

Stored store_formatted(const Type& type, const Values& values, std::size_t row, Bytes& scratch) {
    scratch.clear();
    formatter_for(type)(type, values, row, scratch);
    return {.type = Stored::text, .bytes = scratch.view()};
}

Stored store_any_decimal(const Type& type, const Values& values, std::size_t row, Bytes& scratch) {
    const Stored as_text = store_formatted(type, values, row, scratch);
    if (type.wire == text) return as_text;
    const Stored number = store_digits(type, as_text.bytes, scratch);
    return number.type == Stored::refused && type.wire == none ? as_text : number;
}

Stored store_short_decimal(const Type& type, const Values& values, std::size_t row, Bytes&) {
    // Both are exact as doubles, so the quotient is the double nearest to the decimal.
    const auto units = static_cast<double>(static_cast<std::int64_t>(values.at<Int128>(row)));
    return {.type = Stored::real,
            .as_real =
                units / static_cast<double>(static_cast<std::int64_t>(powers_of_ten[type.scale]))};
}

Stored store_dynamic(const Type& type, const Values& values, std::size_t row, Bytes& scratch) {
    const Dynamic value(values.bytes(row));
    switch (value.type) {
    case Dynamic::integer: return store_integer(type, value.as_integer());
    case Dynamic::real: return store_real(type, value.as_real(), scratch);
    case Dynamic::text: return store_text(type, value.bytes, scratch);
    default: return {.type = Stored::blob, .bytes = value.bytes};
    }
}

}  // namespace

Storer storer_for(const Type& type) {
    switch (type.kind) {
    case Kind::boolean:
        return [](const Type& column, const Values& values, std::size_t row, Bytes&) {
            return store_integer(column, values.at<bool>(row) ? 1 : 0);
        };
    case Kind::integer:
        return [](const Type& column, const Values& values, std::size_t row, Bytes&) {
            return store_integer(column, values.at<std::int64_t>(row));
        };
    case Kind::float64:
        return [](const Type& column, const Values& values, std::size_t row, Bytes& scratch) {
            return store_real(column, values.at<double>(row), scratch);
        };
    case Kind::decimal: {
        const bool is_short = is_packed_decimal(type) && type.precision <= exact_digits;
        return is_short && type.wire != text && type.wire != none ? store_short_decimal
                                                                  : store_any_decimal;
    }
    case Kind::binary:
        return [](const Type&, const Values& values, std::size_t row, Bytes&) {
            return Stored{.type = Stored::blob, .bytes = values.bytes(row)};
        };
    case Kind::dynamic: return store_dynamic;
    default:
        if (width_of(type) != 0) return store_formatted;
        return [](const Type& column, const Values& values, std::size_t row, Bytes& scratch) {
            return store_text(column, values.bytes(row), scratch);
        };
    }
}

}  // namespace rowhaul::sqlite
