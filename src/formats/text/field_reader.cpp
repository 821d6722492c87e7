#include "formats/text/field_reader.hpp"

#include <charconv>

#include "base/fail.hpp"
#include "formats/text/dates.hpp"

namespace rowhaul::files {
namespace {

Type text_of(Kind kind, std::string native) {
    Type type{.kind = Kind::text, .native = std::move(native), .nul = true};
    if (kind != Kind::text) type.element = std::make_shared<Type>(Type{.kind = kind});
    return type;
}

/// Whether the inferred values say all that their text does, to a column of type `to`.
bool serves(const Type& inferred, const Type& to) {
    if (is_float(to)) return inferred.kind == to.kind;
    // Such a column keeps each value's own scale.
    if (to.kind == Kind::decimal && to.precision == 0) return inferred.kind == Kind::integer;
    if (is_number(to)) return is_number(inferred) || inferred.kind == Kind::boolean;
    if (is_calendar(to)) return is_calendar(inferred);
    if (inferred.kind == Kind::json && inferred.json.depth > 0 && to.kind != Kind::binary)
        return true;
    return inferred.kind == to.kind;
}

std::string_view respell_boolean(std::string_view text) {
    const std::string word = lower(text);
    return one_of(word, {"true", "t", "yes", "y"})   ? "1"
           : one_of(word, {"false", "f", "no", "n"}) ? "0"
                                                     : text;
}

void push_bytes(std::string_view text, Values& out) {
    const auto bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
    out.push_bytes(bytes ? *bytes : text);
}

}  // namespace

Type reading_type(const Type& inferred, const Type& column) {
    const Type& to = column.kind == Kind::dynamic && column.element ? *column.element : column;
    const bool from_text = inferred.wire == of_csv || inferred.wire == of_json;
    if (!from_text || to.kind == Kind::dynamic || serves(inferred, to)) return inferred;
    if (to.kind == Kind::binary) return {.kind = Kind::binary, .native = inferred.native};
    if (to.kind == Kind::json && inferred.wire == of_json)
        return {.kind = Kind::json, .native = inferred.native};
    if (to.flavour == Flavour::flag) return text_of(Kind::boolean, inferred.native);
    const bool has_spellings = to.kind < Kind::binary || to.kind == Kind::uuid;
    return text_of(has_spellings ? to.kind : Kind::text, inferred.native);
}

Type printed_text_type(Kind kind) {
    if (kind == Kind::binary || kind == Kind::json) return {.kind = kind};
    return text_of(kind, "");
}

FieldReader::FieldReader(Type type, const Spelling& spelling)
    : type_(std::move(type)),
      kind_(type_.element ? type_.element->kind : type_.kind),
      parse_(parser_for(type_)),
      mark_(spelling.mark),
      order_(spelling.order) {
    if (is_number({.kind = kind_}) && !spelling.number_doubt.empty())
        fail("{}", spelling.number_doubt);
    if (is_calendar({.kind = kind_}) && !spelling.date_doubt.empty())
        fail("{}", spelling.date_doubt);
}

bool FieldReader::push(const Field& field, Values& out) {
    if (field.form == Field::Form::null) {
        out.push_null();
        return true;
    }
    if (push_plain(field, out)) return true;
    const auto text = respelt(field);
    if (!text) {
        out.push_null();
    } else if (type_.kind == Kind::binary) {
        push_bytes(*text, out);
    } else {
        return parse_(type_, *text, out) == nullptr;
    }
    return true;
}

[[gnu::always_inline]] inline bool FieldReader::push_plain(const Field& field, Values& out) const {
    const std::string_view text = field.text;
    const char mark = field.form == Field::Form::number ? '.' : mark_;
    switch (type_.kind) {
    case Kind::text:
        if (kind_ == Kind::text) out.push_bytes(text);
        return kind_ == Kind::text;
    case Kind::json: out.push_bytes(field.token); return true;
    case Kind::integer: {
        const auto number = scan_plain_number(text, mark);
        if (number) out.push(number->units);
        return number.has_value();
    }
    case Kind::decimal: {
        const auto number = scan_plain_number(text, mark);
        if (!number || out.width() == 0 || number->scale > type_.scale) return false;
        out.push(number->units * powers_of_ten[type_.scale - number->scale]);
        return true;
    }
    case Kind::float64: {
        double value = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
        if (mark != '.' || error != std::errc() || end != text.end()) return false;
        out.push(value);
        return true;
    }
    case Kind::date: {
        const auto date = scan_plain_date(text);
        if (date) out.push(*date);
        return date.has_value();
    }
    case Kind::timestamp:
    case Kind::instant: {
        const auto moment = parse_timestamp(text);
        if (moment) out.push(moment->value);
        return moment.has_value();
    }
    case Kind::uuid:
        if (text.size() == 36) out.push_bytes(text);
        return text.size() == 36;
    default: return false;
    }
}

std::optional<std::string_view> FieldReader::respelt(const Field& field) {
    const std::string_view text = trim(field.text);
    if (kind_ == Kind::binary) {
        if (text.empty() && field.form == Field::Form::bare) return std::nullopt;
        return text.starts_with("\\x") ? text : field.text;
    }
    if (text.empty()) return std::nullopt;
    switch (kind_) {
    case Kind::boolean: return respell_boolean(text);
    case Kind::uuid: return text;
    case Kind::time: return respell_time(text, scratch_).value_or(text);
    case Kind::date:
    case Kind::timestamp:
    case Kind::instant:
        return parse_timestamp(text) ? text : respell_date(text, order_, scratch_).value_or(text);
    default:
        if (field.form == Field::Form::number) return text;
        if (const auto number = respell_number(text, mark_, scratch_)) return number->standard;
        return non_finite(text).empty() ? text : non_finite(text);
    }
}

}  // namespace rowhaul::files
