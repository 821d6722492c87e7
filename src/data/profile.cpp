#include "data/profile.hpp"

#include <cmath>

#include "base/utf8.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/json.hpp"
#include "data/codecs/uuid.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul {
namespace {

int count_digits(std::int64_t value) {
    return static_cast<int>(std::to_string(value).size()) - (value < 0 ? 1 : 0);
}

[[gnu::always_inline]] inline bool fits_decimal(const Type& declared, double real) {
    const auto units = decimal_behind(real, declared.scale);
    return units && is_packed_decimal(declared) &&
           std::abs(*units) < powers_of_ten[declared.precision];
}

}  // namespace

void Profile::add(const Type& type, const Values& values) {
    if (type.kind == Kind::dynamic) return add_dynamics(*type.element, values);
    if (values.has_nulls()) findings_ |= nulls;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (!values.is_null(row)) add_value(type, values, row);
    }
}

void Profile::add_value(const Type& type, const Values& values, std::size_t row) {
    switch (type.kind) {
    case Kind::integer:
    case Kind::time: return add_integer(values.at<std::int64_t>(row));
    case Kind::date:
        if (values.at<std::int32_t>(row) == zero_date<std::int32_t>) findings_ |= zero_dates;
        return;
    case Kind::timestamp:
    case Kind::instant:
        if (values.at<std::int64_t>(row) == zero_date<std::int64_t>) findings_ |= zero_dates;
        return;
    case Kind::decimal:
        if (!is_packed_decimal(type)) return add_decimal(values.bytes(row));
        if (type.flavour != Flavour::unsigned64) return add_decimal(text_form(type, values, row));
        if (values.at<Int128>(row) >> 63 != 0) findings_ |= strays;
        return;
    case Kind::json: return add_json(values.bytes(row));
    case Kind::enumeration:
        if (!std::ranges::contains(type.labels, values.bytes(row))) findings_ |= strays;
        return;
    case Kind::binary: bytes_ = std::max(bytes_, std::ssize(values.bytes(row))); return;
    default:
        if (values.width() == 0) add_text({}, values.bytes(row));
    }
}

void Profile::add_integer(std::int64_t value) {
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
}

void Profile::add_decimal(std::string_view text) {
    length_ = std::max(length_, std::ssize(text));
    const auto digits = scan_number(text);
    if (!digits) {
        findings_ |= text == "NaN"                             ? nans
                     : one_of(text, {"Infinity", "-Infinity"}) ? infinities
                                                               : strays;
        return;
    }
    if (digits->whole.size() > 1 && digits->whole[0] == '0') findings_ |= strays;
    whole_digits_ = std::max(whole_digits_, digits->whole_digits());
    scale_ = std::max(scale_, digits->fraction_digits());
}

void Profile::widen(const JsonTraits& json) {
    json_ = widest(json_, json);
}

void Profile::add_json(std::string_view text) {
    if (const auto traits = scan_json(text)) {
        widen(*traits);
    } else {
        findings_ |= strays;
    }
}

void Profile::add_calendar(const Type& declared, std::string_view text) {
    if (const auto date =
            declared.kind == Kind::date && text.size() == 10 ? parse_date(text) : std::nullopt) {
        findings_ |= *date >= declared.min && *date <= declared.max ? zoneless : strays;
        return;
    }
    const auto parsed = parse_timestamp(text);
    const std::int64_t unit = declared.kind == Kind::date ? micros_per_day : 1;
    if (!parsed || parsed->value < declared.min * unit || parsed->value / unit > declared.max) {
        findings_ |= strays;
        return;
    }
    if (parsed->has_time) findings_ |= times_of_day;
    findings_ |= parsed->offset_seconds ? zoned : zoneless;
    if (parsed->offset_seconds.value_or(0) != 0) findings_ |= other_zones;
}

void Profile::add_text(const Type& declared, std::string_view text) {
    bytes_ = std::max(bytes_, std::ssize(text));
    if (std::ssize(text) > length_) {
        length_ = std::max<std::int64_t>(length_, count_characters(text));
    }
    switch (declared.kind) {
    case Kind::decimal: return add_decimal(text);
    case Kind::json: return add_json(text);
    case Kind::date:
    case Kind::timestamp:
    case Kind::instant: return add_calendar(declared, text);
    case Kind::time:
        if (const auto time = parse_time(text)) return add_integer(*time);
        break;
    case Kind::uuid:
        if (is_canonical_uuid(text)) return;
        break;
    case Kind::text: return;
    default: break;
    }
    findings_ |= strays;
}

/// True only for a value that would change no finding.
[[gnu::always_inline]] inline bool Profile::is_usual(const Type& declared, Dynamic value) const {
    if ((findings_ & 1U << value.type) == 0) return false;
    if (value.type == Dynamic::real)
        return declared.kind == Kind::decimal && fits_decimal(declared, value.as_real());
    if (value.type != Dynamic::text || std::ssize(value.bytes) > length_) return false;
    if (declared.kind != Kind::date) return declared.kind == Kind::text;
    const auto date = scan_plain_date(value.bytes);
    return date && *date >= declared.min && *date <= declared.max && saw(zoneless);
}

/// Passes over the values that can add nothing new, with the findings so far in registers.
void Profile::add_dynamics(const Type& declared, const Values& values) {
    std::int64_t least = min_;
    std::int64_t most = max_;
    bool any_integer = false;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values.is_null(row)) continue;
        const Dynamic value(values.bytes(row));
        if (value.type == Dynamic::integer) {
            any_integer = true;
            least = std::min(least, value.as_integer());
            most = std::max(most, value.as_integer());
        } else if (!is_usual(declared, value)) {
            add_dynamic(declared, values.bytes(row));
        }
    }
    if (!any_integer) return;
    findings_ |= integers;
    add_integer(least);
    add_integer(most);
}

void Profile::add_dynamic(const Type& declared, std::string_view stored) {
    const Dynamic value(stored);
    findings_ |= 1U << value.type;
    if (value.type == Dynamic::text) return add_text(declared, value.bytes);
    if (value.type == Dynamic::blob) {
        bytes_ = std::max(bytes_, std::ssize(value.bytes));
    } else if (declared.kind == Kind::decimal && !fits_decimal(declared, value.as_real())) {
        Bytes text;
        format_float(value.as_real(), true, text);
        add_decimal(text.view());
    }
}

Profile::Numbers Profile::numbers() const {
    return {findings_,
            min_,
            max_,
            whole_digits_,
            scale_,
            length_,
            bytes_,
            json_.depth,
            json_.long_numbers ? 1 : 0,
            json_.duplicate_keys ? 1 : 0,
            json_.odd_escapes ? 1 : 0};
}

Profile Profile::of(const Numbers& numbers) {
    const auto& [findings, min, max, whole_digits, scale, length, bytes, depth, long_numbers,
                 duplicate_keys, odd_escapes] = numbers;
    Profile profile;
    profile.findings_ = findings;
    profile.min_ = min;
    profile.max_ = max;
    profile.whole_digits_ = static_cast<int>(whole_digits);
    profile.scale_ = static_cast<int>(scale);
    profile.length_ = length;
    profile.bytes_ = bytes;
    profile.json_ = {static_cast<int>(depth), long_numbers != 0, duplicate_keys != 0,
                     odd_escapes != 0};
    return profile;
}

void Profile::merge(const Profile& other) {
    findings_ |= other.findings_;
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
    whole_digits_ = std::max(whole_digits_, other.whole_digits_);
    scale_ = std::max(scale_, other.scale_);
    length_ = std::max(length_, other.length_);
    bytes_ = std::max(bytes_, other.bytes_);
    widen(other.json_);
}

Type Profile::narrowed_number(const Type& declared) const {
    const bool zero_or_one = min_ >= 0 && max_ <= 1;
    if (declared.kind == Kind::boolean && !saw(reals) && zero_or_one) return declared;
    constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;
    const bool fits_double = !saw(texts) && min_ >= -exact_in_double && max_ <= exact_in_double;
    const int integer_digits = saw(integers) ? std::max(count_digits(min_), count_digits(max_)) : 0;
    const int whole_digits = std::max({whole_digits_, integer_digits, 1});
    if (declared.kind == Kind::decimal) {
        const int scale = std::max(scale_, declared.scale);
        const int declared_whole = declared.precision - declared.scale;
        const bool only_zero = whole_digits_ == 0 && min_ >= 0 && max_ <= 0;
        const int precision = std::max({only_zero ? 0 : whole_digits, declared_whole}) + scale;
        Type decimal = decimal_type(std::max(precision, 1), scale);
        if (declared.precision == 0) decimal.flavour = Flavour::unbounded;
        const bool float_noise = saw(reals) && scale_ > declared.scale && scale + whole_digits > 15;
        if (!saw(nans | infinities) && !(float_noise && fits_double)) return decimal;
    } else if (!saw(reals) && declared.kind != Kind::float64) {
        return integer_type(64);
    }
    if (!saw(reals | texts) && !fits_double) return integer_type(64);
    if (fits_double) return {.kind = Kind::float64, .infinity = true};
    return {.kind = Kind::decimal, .nan = true, .infinity = true};
}

Type Profile::narrowed_dynamic(const Type& declared) const {
    const bool numbers = saw(integers | reals);
    // A number written out is never longer than this.
    const std::int64_t longest = std::max<std::int64_t>(length_, numbers ? 26 : 0);
    Type text{.kind = Kind::text, .max = longest, .nul = true};
    if (saw(blobs)) return {.kind = Kind::binary, .max = std::max(longest, bytes_)};
    if (!saw(texts) && !numbers && declared.kind != Kind::decimal)
        return declared.kind == Kind::dynamic ? text : declared;
    if (!saw(texts) || (declared.kind == Kind::decimal && !saw(strays))) {
        return narrowed_number(declared);
    }
    if (numbers || saw(strays)) return text;
    if (is_calendar(declared)) {
        // An offset other than UTC's is part of the value, unless an instant was declared.
        const bool offsets_matter = saw(other_zones) && declared.kind != Kind::instant;
        if ((saw(zoned) && saw(zoneless)) || offsets_matter) return text;
        if (saw(zoned)) return calendar_type(Kind::instant);
        return declared.kind == Kind::date && saw(times_of_day) ? calendar_type(Kind::timestamp)
                                                                : declared;
    }
    if (declared.kind != Kind::text) return narrowed(declared);
    if (length_ <= declared.length) text.length = declared.length;
    return text;
}

Type Profile::narrowed(const Type& declared) const {
    Type type = declared;
    switch (declared.kind) {
    case Kind::dynamic: return narrowed_dynamic(*declared.element);
    case Kind::integer:
        if (declared.flavour == Flavour::flag && min_ >= 0 && max_ <= 1)
            return {.kind = Kind::boolean};
        break;
    case Kind::time:
        type.min = std::min<std::int64_t>(min_, 0);
        type.max = std::max<std::int64_t>(max_, 0);
        break;
    case Kind::decimal:
        if (declared.flavour == Flavour::unsigned64)
            return saw(strays) ? declared : integer_type(63, false);
        if (saw(nans | infinities)) return {.kind = Kind::text, .max = length_};
        type = decimal_type(std::max(whole_digits_ + scale_, 1), scale_);
        type.flavour = Flavour::unbounded;
        break;
    case Kind::json:
        if (saw(strays)) return {.kind = Kind::text, .nul = true};
        type.json = json_;
        break;
    case Kind::enumeration:
        if (saw(strays)) return {.kind = Kind::text, .length = 255};
        type.flavour = Flavour::none;
        break;
    case Kind::binary: type.max = bytes_; break;
    default:
        if (width_of(declared) == 0) type.max = length_;
    }
    return type;
}

}  // namespace rowhaul
