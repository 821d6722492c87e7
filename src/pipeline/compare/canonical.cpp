#include "pipeline/compare/canonical.hpp"

#include <charconv>
#include <cmath>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/geometry.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul {
namespace {

bool is_float(Kind kind) {
    return kind == Kind::float32 || kind == Kind::float64;
}

bool is_numeric(const Type& type) {
    return is_number(type) || type.kind == Kind::boolean;
}

std::string_view put(std::string_view text, Bytes& scratch) {
    scratch.clear();
    scratch.append(text);
    return scratch.view();
}

/// A form that no value has which the other side could equal.
std::string_view set_apart(std::string_view text, Bytes& scratch) {
    put("\xff\xfe not as a copy has it: ", scratch);
    scratch.append(text);
    return scratch.view();
}

std::string_view bits_of(double value, Bytes& scratch) {
    if (std::isnan(value)) return "NaN";
    scratch.clear();
    // No text of a number starts with this byte.
    scratch.put('\0');
    scratch.put(value);
    return scratch.view();
}

/// The float's bits if `exact`, or if the text says just what the float does; else the text.
template <class Float>
std::string_view canonical_float(std::string_view text, bool exact, Bytes& scratch) {
    Float value = 0;
    const auto [end, failure] =
        std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), value);
    if (failure != std::errc() || end != text.end()) return text;
    const auto digits = exact ? std::nullopt : scan_number(text);
    const auto says = [&](std::chars_format format) {
        char buffer[400];
        return scan_number({buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr})
            ->equals(*digits);
    };
    return !digits || says(std::chars_format::scientific) || says(std::chars_format::fixed)
               ? bits_of(value, scratch)
               : text;
}

std::string_view without_zero_fraction(std::string_view text) {
    if (!text.contains('.')) return text;
    text = text.substr(0, text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

std::string_view canonical_time(std::string_view text, Bytes& scratch) {
    if (std::ranges::count(text, ':') == 1) return put(std::string(text) + ":00", scratch);
    return text.contains(':') ? without_zero_fraction(text) : text;
}

/// For the rarer spellings: a T, a zone, or a year outside 1 to 9999.
std::string_view respelt_timestamp(std::string_view text, Bytes& scratch) {
    std::string iso(text);
    const auto dash = iso.find('-', 1);
    if (const auto year = to_integer(text.substr(0, dash)); year && dash != std::string::npos) {
        const bool before_christ = iso.ends_with(" BC");
        iso = formatted("{:+05}{}", before_christ ? 1 - *year : *year,
                        iso.substr(dash, iso.size() - dash - (before_christ ? 3 : 0)));
    }
    // Dates go on for longer than timestamps can count.
    const auto date = parse_date(iso);
    const auto parsed = parse_timestamp(iso);
    if (!date && !parsed) return text;
    scratch.clear();
    date ? format_date(*date, scratch) : format_timestamp(parsed->value, scratch);
    return scratch.view();
}

std::string_view canonical_timestamp(std::string_view text, Bytes& scratch) {
    if (text.size() > 19 && text.ends_with("+00:00")) text.remove_suffix(6);
    const bool has_time = text.size() >= 19 && text[10] == ' ' && text[16] == ':' &&
                          text.find_first_not_of(".0123456789", 17) == text.npos;
    text = text.size() == 10 || has_time ? without_zero_fraction(text)
                                         : respelt_timestamp(text, scratch);
    return text.ends_with(" 00:00:00") ? text.substr(0, text.size() - 9) : text;
}

std::string_view number_of_bits(std::string_view bits, Bytes& scratch) {
    std::uint64_t value = 0;
    const auto [end, failure] = std::from_chars(bits.begin(), bits.end(), value, 2);
    return failure == std::errc() && end == bits.end() ? put(std::to_string(value), scratch)
                                                       : set_apart(bits, scratch);
}

std::string json_of_set(std::string_view labels) {
    const auto string = [](const std::string& label) {
        std::string escaped;
        for (const char c : label)
            escaped += c == '"' || c == '\\' || (c >= 0 && c < ' ') ? formatted("\\u{:04x}", c)
                                                                    : std::string(1, c);
        return '"' + escaped + '"';
    };
    return "[" + join(split(labels, ','), ",", string) + "]";
}

}  // namespace

std::optional<std::string_view> canonical_number(std::string_view text, Bytes& scratch) {
    const std::size_t start = text.starts_with('-') ? 1 : 0;
    std::size_t points = 0;
    bool plain = text.size() > start &&
                 (text[start] != '0' || (start == 0 && (text.size() == 1 || text[1] == '.'))) &&
                 text[start] != '.';
    for (const char c : text.substr(start)) plain &= is_digit(c) || (c == '.' && points++ == 0);
    if (plain) return points == 0 ? text : without_zero_fraction(text);
    const auto digits = scan_number(text);
    if (!digits || std::abs(digits->exponent) > 200'000) return std::nullopt;
    if (digits->is_zero()) return "0";
    scratch.clear();
    format_plain(*digits, digits->fraction_digits(), scratch);
    return scratch.view();
}

CanonicalForm CanonicalForm::of_source(const Type& source, const Type& target) {
    CanonicalForm form(source, target, source);
    form.zero_date_is_null_ =
        source.irregular_dates && is_calendar(target) && !target.irregular_dates;
    form.is_geometry_ =
        source.flavour == Flavour::geometry && target.flavour == Flavour::extended_wkb;
    // A code such as 007 is not the number 7.
    if (!is_numeric(source) && source.kind != Kind::bits &&
        (is_numeric(target) || target.kind == Kind::uuid))
        form.read_as_ = target;
    return form;
}

CanonicalForm CanonicalForm::of_target(const Type& source, const Type& target, const Type& column) {
    CanonicalForm form(source, target, target);
    form.dynamic_ = column.kind == Kind::dynamic;
    const Kind declared = form.dynamic_ && column.element ? column.element->kind : column.kind;
    const bool holds_text = declared == Kind::text || declared == Kind::enumeration;
    const Type& meant = form.dynamic_ ? target : source;
    form.is_spelt_once_ = holds_text;
    if (is_numeric(meant) ? holds_text || form.dynamic_
                          : holds_text && (is_calendar(meant) || meant.kind == Kind::time))
        form.read_as_ = meant;
    if (!form.dynamic_ || target.kind == Kind::dynamic) return form;
    const bool is_blob = target.kind == Kind::binary;
    const bool takes_no_number = is_blob || (target.kind == Kind::text && column.native.empty());
    const bool takes_no_text = is_blob || (target.kind == Kind::integer && !holds_text);
    form.stands_apart_ = {takes_no_number, takes_no_number, takes_no_text, !is_blob};
    return form;
}

CanonicalForm::CanonicalForm(const Type& source, const Type& target, const Type& own)
    : own_(own.kind),
      dynamic_(own.kind == Kind::dynamic),
      has_booleans_(source.kind == Kind::boolean || target.kind == Kind::boolean),
      drops_padding_(own.kind == Kind::text && own.fixed &&
                     (target.fixed || target.kind != Kind::text)),
      empty_is_null_(target.empty_is_null) {
    const auto either = [&](Kind kind) { return source.kind == kind || target.kind == kind; };
    const bool target_rewrites_json =
        target.kind == Kind::json &&
        (!target.json.duplicate_keys || target.flavour == Flavour::composite);
    class_ = source.kind == Kind::dynamic && target.kind == Kind::dynamic
                 ? (source.wire == target.wire ? Class::tagged : Class::bytes)
             : either(Kind::binary)                                      ? Class::bytes
             : target_rewrites_json                                      ? Class::json
             : either(Kind::float64)                                     ? Class::float64
             : either(Kind::float32)                                     ? Class::float32
             : is_numeric(source) || is_numeric(target)                  ? Class::number
             : is_calendar(source) || is_calendar(target)                ? Class::calendar
             : either(Kind::time)                                        ? Class::time
             : target.kind == Kind::uuid                                 ? Class::uuid
             : source.kind == Kind::dynamic && target.kind == Kind::bits ? Class::bits
                                                                         : Class::bytes;
    // A column may turn a number into text or back, but a blob stays one.
    stands_apart_[Dynamic::blob] = source.kind == Kind::dynamic && target.kind == Kind::dynamic;
}

std::optional<std::string_view> CanonicalForm::of(const Values& values, std::size_t row,
                                                  Bytes& scratch) const {
    if (values.is_null(row)) return std::nullopt;
    std::string_view text = values.bytes(row);
    // A dynamic value starts with a byte for its class.
    if (empty_is_null_ && text.size() == (dynamic_ ? 1 : 0)) return std::nullopt;
    if (!dynamic_) {
        // As PostGIS prints it.
        if (is_geometry_) return put(upper(to_hex(extended_wkb(text).value_or(""))), scratch);
        if (zero_date_is_null_ && text.find_first_not_of("0-: .") == text.npos) return std::nullopt;
        return of_string(text, scratch);
    }
    if (class_ == Class::tagged) return text;
    const Dynamic value(text);
    if (stands_apart_[value.type]) return set_apart(text, scratch);
    if (value.type >= Dynamic::text) return of_string(value.bytes, scratch);
    if (value.type == Dynamic::real && (class_ == Class::float32 || class_ == Class::float64))
        return bits_of(value.as_real(), scratch);
    char buffer[400];
    char* end = buffer;
    if (value.type == Dynamic::integer) {
        end = std::to_chars(buffer, std::end(buffer), value.as_integer()).ptr;
    } else if (class_ == Class::number && std::isfinite(value.as_real())) {
        end =
            std::to_chars(buffer, std::end(buffer), value.as_real(), std::chars_format::fixed).ptr;
    } else {
        end = std::ranges::copy(text_form({.kind = Kind::dynamic}, values, row), buffer).out;
    }
    if (class_ == Class::bits) return put({buffer, end}, scratch);
    const std::string_view canonical = of_text({buffer, end}, scratch);
    return canonical.data() == scratch.data() ? canonical : put(canonical, scratch);
}

std::string_view CanonicalForm::of_string(std::string_view text, Bytes& scratch) const {
    if (drops_padding_) text = without_padding(text);
    if (read_as_) {
        Values value(*read_as_);
        if (parser_for(*read_as_)(*read_as_, text, value) != nullptr ||
            (is_spelt_once_ && text_form(*read_as_, value, 0) != text))
            return set_apart(text, scratch);
    }
    return of_text(text, scratch);
}

void CanonicalForm::assume_zone(const Type& written, const std::string& column) {
    if (minds_zone(written)) zone_.emplace(written);
    if (written.needs_zone) lacks_zone_ = column;
}

std::string_view CanonicalForm::of_local_time(std::string_view text, Bytes& scratch) const {
    const auto as_written = parse_timestamp(text);
    const std::string_view canonical = canonical_timestamp(text, scratch);
    auto local = parse_timestamp(canonical);
    if (!local || (as_written && as_written->offset_seconds)) return canonical;
    // A copy, since threads share this form.
    if (const ValueError value_error = AssumedZone(*zone_).to_utc(local->value)) {
        if (!lacks_zone_.empty()) fail("column {} holds {}: {}", lacks_zone_, text, value_error);
        return set_apart(std::string(text), scratch);
    }
    scratch.clear();
    format_timestamp(local->value, scratch);
    return canonical_timestamp(scratch.view(), scratch);
}

std::string_view CanonicalForm::of_text(std::string_view text, Bytes& scratch) const {
    switch (class_) {
    case Class::number:
        if (own_ == Kind::bits) return number_of_bits(text, scratch);
        if (has_booleans_ && one_of(lower(text), {"t", "true", "f", "false"}))
            return (text[0] | 32) == 't' ? "1" : "0";
        return canonical_number(text, scratch).value_or(text);
    case Class::float32:
        return is_float(own_) ? canonical_float<double>(text, true, scratch)
                              : canonical_float<float>(text, false, scratch);
    case Class::float64: return canonical_float<double>(text, is_float(own_), scratch);
    case Class::calendar:
        return zone_ ? of_local_time(text, scratch) : canonical_timestamp(text, scratch);
    case Class::time: return canonical_time(text, scratch);
    case Class::uuid: return put(lower(replace_all(text, "-", "")), scratch);
    case Class::bits: return number_of_bits(text, scratch);
    case Class::json:
        scratch.clear();
        write_canonical_json(own_ == Kind::set ? json_of_set(text) : text, scratch);
        return scratch.view();
    default: return text;
    }
}

}  // namespace rowhaul
