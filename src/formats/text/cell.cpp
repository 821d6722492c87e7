#include "formats/text/cell.hpp"

#include "data/codecs/decimal.hpp"
#include "data/dynamic.hpp"

namespace rowhaul {
namespace {

/// As JSON writes numbers, without an exponent.
bool is_plain_number(std::string_view text) {
    const auto digits = scan_number(text);
    return digits && !digits->whole.empty() && is_digit(text.back()) &&
           (digits->whole.size() == 1 || digits->whole[0] != '0') &&
           text.find_first_not_of("-.0123456789") == std::string_view::npos;
}

/// The number in units of the declared decimal's last digit, if it is a whole number of them.
std::optional<Int128> decimal_units(const Type& declared, const Dynamic& value) {
    if (!is_packed_decimal(declared) || declared.scale > 18) return std::nullopt;
    if (value.type == Dynamic::integer) return value.as_integer() * powers_of_ten[declared.scale];
    return decimal_behind(value.as_real(), declared.scale);
}

}  // namespace

Shape shape_of(const Type& type) {
    if (is_number(type)) return Shape::number;
    if (is_calendar(type) || type.kind == Kind::time) return Shape::moment;
    if (type.kind == Kind::binary || type.kind == Kind::opaque) return Shape::bytes;
    if (type.kind == Kind::json) return Shape::json;
    return type.kind == Kind::boolean ? Shape::truth : Shape::text;
}

CellReader::CellReader(const Column& column)
    : type_(column.type),
      shape_(shape_of(type_)),
      plain_(shape_ < Shape::text),
      format_(formatter_for(type_)) {}

std::string_view CellReader::in_scratch(const Values& values, std::size_t row) {
    scratch_.clear();
    format(values, row, scratch_);
    return scratch_.view();
}

/// A value has the declared type where it fits that, and otherwise its own.
Cell CellReader::read_dynamic(const Values& values, std::size_t row) {
    const Dynamic value(values.bytes(row));
    const Type& declared = type_.element ? *type_.element : type_;
    if (value.type == Dynamic::blob) return {Shape::bytes, value.bytes};
    if (value.type == Dynamic::text) {
        if (declared.kind == Kind::decimal && is_plain_number(value.bytes))
            return {Shape::number, value.bytes};
        return {declared.kind == Kind::json ? Shape::json : Shape::text, value.bytes};
    }
    if (declared.kind == Kind::boolean && value.type == Dynamic::integer &&
        (value.as_integer() == 0 || value.as_integer() == 1)) {
        return {Shape::truth, value.as_integer() == 1 ? "true" : "false"};
    }
    const auto units = decimal_units(declared, value);
    if (!units) return {Shape::number, in_scratch(values, row)};
    scratch_.clear();
    format_decimal(*units, declared.scale, scratch_);
    return {Shape::number, scratch_.view()};
}

void append_hex(std::string_view bytes, Bytes& out) {
    constexpr std::string_view digits = "0123456789abcdef";
    char* at = out.room(2 * bytes.size());
    for (const unsigned char byte : bytes) {
        *at++ = digits[byte >> 4];
        *at++ = digits[byte & 15];
    }
    out.end_at(at);
}

}  // namespace rowhaul
