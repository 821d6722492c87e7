#include "data/convert.hpp"

#include <charconv>
#include <cmath>

#include "base/utf8.hpp"
#include "data/assumed_zone.hpp"
#include "data/codecs/array_literal.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/geometry.hpp"
#include "data/dynamic.hpp"
#include "data/screen.hpp"

namespace rowhaul {

struct ColumnConverter::Context {
    const Type& from;
    const Type& to;
    const Values& in;
    Values& out;
    std::size_t column;
    std::vector<Refusal>& refusals;
    Formatter format = formatter_for(from);
    Parser parse = parser_for(to);
    Bytes scratch;
    AssumedZone zone{to};

    ValueError parse_scratch() {
        const ValueError value_error = parse(to, scratch.view(), out);
        scratch.clear();
        return value_error;
    }
    template <class T>
    ValueError push(T value) {
        out.push(value);
        return nullptr;
    }
};

namespace {

using Context = ColumnConverter::Context;
using Kernel = ColumnConverter::Kernel;

template <ValueError (*convert)(Context&, std::size_t)>
void each_row(Context& context) {
    for (std::size_t row = 0; row < context.in.size(); ++row) {
        if (context.in.is_null(row)) {
            context.out.push_null();
        } else if (const ValueError value_error = convert(context, row)) [[unlikely]] {
            context.refusals.push_back({row, context.column, value_error});
            context.out.push_null();
        }
    }
}

ValueError through_text(Context& context, std::size_t row) {
    context.format(context.from, context.in, row, context.scratch);
    return context.parse_scratch();
}

ValueError from_integer(Context& context, std::int64_t value) {
    const Type& to = context.to;
    if (to.kind == Kind::integer) return context.push(value);
    if (is_packed_decimal(to) && to.scale <= 18)
        return context.push(value * powers_of_ten[to.scale]);
    if (to.kind == Kind::bits) {
        if (value < 0) return "it is out of range";
        char bits[64];
        const char* end = std::to_chars(bits, std::end(bits), value, 2).ptr;
        if (to.fixed) context.scratch.fill(std::max(to.length - (end - bits), 0L), '0');
        context.scratch.append({bits, end});
    } else {
        format_integer(value, context.scratch);
    }
    return context.parse_scratch();
}

ValueError from_real(Context& context, double value) {
    const Type& to = context.to;
    if (to.kind == Kind::float64) return context.push(value);
    if (to.kind == Kind::float32) {
        const bool in_range =
            !std::isfinite(value) || std::abs(value) <= std::numeric_limits<float>::max();
        if (!in_range) return "it is out of range";
        if (static_cast<float>(value) != value && !std::isnan(value)) return "it would be rounded";
        return context.push(static_cast<float>(value));
    }
    if (is_packed_decimal(to)) {
        if (const auto units = decimal_behind(value, to.scale)) return context.push(Int128{*units});
    }
    format_float(value, true, context.scratch);
    return context.parse_scratch();
}

/// Bytes may be text, but never the digits of a number.
bool takes_bytes(const Type& to) {
    return to.kind == Kind::binary || (is_textual(to) && to.kind != Kind::bits && !is_number(to));
}

ValueError from_dynamic(Context& context, std::size_t row) {
    const Dynamic value(context.in.bytes(row));
    if (value.type == Dynamic::integer) return from_integer(context, value.as_integer());
    if (value.type == Dynamic::blob && !takes_bytes(context.to)) return "it is a blob";
    if (value.type != Dynamic::real) return context.parse(context.to, value.bytes, context.out);
    const bool by_value = is_number(context.to) || context.to.kind == Kind::boolean;
    return by_value ? from_real(context, value.as_real()) : through_text(context, row);
}

// Nearly every dynamic value has the class that its column suggests, and takes one of these ways.

[[gnu::always_inline]] inline ValueError dynamic_to_integer(Context& context, std::size_t row) {
    const Dynamic value(context.in.bytes(row));
    return value.type == Dynamic::integer ? context.push(value.as_integer())
                                          : from_dynamic(context, row);
}

[[gnu::always_inline]] inline ValueError dynamic_to_decimal(Context& context, std::size_t row) {
    const Dynamic value(context.in.bytes(row));
    if (value.type == Dynamic::integer)
        return context.push(value.as_integer() * powers_of_ten[context.to.scale]);
    const auto units = value.type == Dynamic::real
                           ? decimal_behind(value.as_real(), context.to.scale)
                           : std::nullopt;
    return units ? context.push(Int128{*units}) : from_dynamic(context, row);
}

[[gnu::always_inline]] inline ValueError dynamic_to_date(Context& context, std::size_t row) {
    const Dynamic value(context.in.bytes(row));
    const auto date = value.type == Dynamic::text ? scan_plain_date(value.bytes) : std::nullopt;
    return date ? context.push(*date) : from_dynamic(context, row);
}

[[gnu::always_inline]] inline ValueError ascii_dynamic_to_text(Context& context, std::size_t row) {
    const Dynamic value(context.in.bytes(row));
    if (value.type != Dynamic::text) return from_dynamic(context, row);
    context.out.open_value().append_piece(value.bytes);
    context.out.end_value();
    return nullptr;
}

Kernel kernel_from_dynamic(const Type& to) {
    if (to.kind == Kind::integer) return each_row<dynamic_to_integer>;
    if (to.kind == Kind::date) return each_row<dynamic_to_date>;
    if (is_packed_decimal(to) && to.scale <= 18) return each_row<dynamic_to_decimal>;
    if (to.kind != Kind::text) return each_row<from_dynamic>;
    return [](Context& context) {
        is_ascii(context.in.contents()) ? each_row<ascii_dynamic_to_text>(context)
                                        : each_row<from_dynamic>(context);
    };
}

ValueError from_bits(Context& context, std::size_t row) {
    const auto bits = context.in.bytes(row);
    std::uint64_t value = 0;
    if (std::from_chars(bits.begin(), bits.end(), value, 2).ec != std::errc()) {
        return "it is out of range";
    }
    format_decimal(value, 0, context.scratch);
    return context.parse_scratch();
}

ValueError from_text(Context& context, std::size_t row) {
    return context.parse(context.to, context.in.bytes(row), context.out);
}

/// Padding is no part of a value.
ValueError from_padded_text(Context& context, std::size_t row) {
    return context.parse(context.to, without_padding(context.in.bytes(row)), context.out);
}

ValueError to_extended_wkb(Context& context, std::size_t row) {
    const auto bytes = extended_wkb(context.in.bytes(row));
    if (!bytes) return "it is no geometry";
    context.out.push_bytes(*bytes);
    return nullptr;
}

ValueError set_to_array(Context& context, std::size_t row) {
    context.out.push_bytes(array_literal(split(context.in.bytes(row), ',')));
    return nullptr;
}

ValueError local_to_instant(Context& context, std::int64_t timestamp) {
    const ValueError value_error = context.zone.to_utc(timestamp);
    return value_error != nullptr ? value_error : context.push(timestamp);
}

ValueError text_to_instant(Context& context, std::size_t row) {
    context.scratch.clear();
    context.format(context.from, context.in, row, context.scratch);
    const auto text = context.scratch.view();
    const auto parsed = parse_timestamp(context.from.fixed ? without_padding(text) : text);
    if (!parsed) return context.parse_scratch();
    return parsed->offset_seconds ? context.push(parsed->value)
                                  : local_to_instant(context, parsed->value);
}

/// The server would read an element or a bound that has no offset in its own zone.
ValueError to_nested_instants(Context& context, std::size_t row) {
    std::string text = text_form(context.from, context.in, row);
    if (context.to.kind == Kind::array) text = array_literal_from_json(text).value_or(text);
    std::string literal;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t end = std::min(text.find_first_of("[](){},\"\\", at), text.size());
        const std::string_view part = std::string_view(text).substr(at, end - at);
        auto parsed = parse_timestamp(trim(part));
        if (!parsed || parsed->offset_seconds || is_infinite(parsed->value)) {
            literal += part;
        } else {
            if (const ValueError value_error = context.zone.to_utc(parsed->value))
                return value_error;
            context.scratch.clear();
            format_timestamp(parsed->value, context.scratch);
            literal.append(context.scratch.view()).append("+00:00");
        }
        literal.append(text, end, 1);
        at = end + 1;
    }
    return context.parse(context.to, literal, context.out);
}

template <class T, auto convert>
ValueError from_number(Context& context, std::size_t row) {
    return convert(context, context.in.at<T>(row));
}

bool same_form(const Type& from, const Type& to) {
    if (from.kind == Kind::decimal && to.kind == Kind::decimal) {
        if (is_packed_decimal(from) != is_packed_decimal(to)) return false;
        return from.scale == to.scale && (from.precision == 0) == (to.precision == 0);
    }
    if (from.kind == Kind::text && from.fixed && (to.kind != Kind::text || to.fixed)) {
        return holds(to, from);
    }
    if (from.kind == to.kind) return true;
    if (is_calendar(from) && is_calendar(to)) return width_of(from) == width_of(to);
    const bool respelt =
        to.kind == Kind::decimal || to.kind == Kind::uuid || to.kind == Kind::array;
    return is_textual(from) && (to.kind == Kind::binary || (is_textual(to) && !respelt));
}

Kernel kernel_for(const Type& from, const Type& to) {
    if (minds_zone(to)) {
        if (to.kind != Kind::instant) return each_row<to_nested_instants>;
        return from.kind == Kind::timestamp ? each_row<from_number<std::int64_t, local_to_instant>>
                                            : each_row<text_to_instant>;
    }
    if (from.flavour == Flavour::geometry && to.flavour == Flavour::extended_wkb)
        return each_row<to_extended_wkb>;
    if (same_form(from, to)) return nullptr;
    switch (from.kind) {
    case Kind::dynamic: return kernel_from_dynamic(to);
    case Kind::integer: return each_row<from_number<std::int64_t, from_integer>>;
    case Kind::boolean:
        return is_number(to) || to.kind == Kind::bits ? each_row<from_number<bool, from_integer>>
                                                      : each_row<through_text>;
    case Kind::float32:
        return to.kind == Kind::float64 || to.kind == Kind::integer
                   ? each_row<from_number<float, from_real>>
                   : each_row<through_text>;
    case Kind::float64:
        return is_number(to) ? each_row<from_number<double, from_real>> : each_row<through_text>;
    case Kind::bits: return is_number(to) ? each_row<from_bits> : each_row<from_text>;
    case Kind::set: return to.kind == Kind::array ? each_row<set_to_array> : each_row<from_text>;
    case Kind::text: return from.fixed ? each_row<from_padded_text> : each_row<from_text>;
    default: return width_of(from) == 0 ? each_row<from_text> : each_row<through_text>;
    }
}

template <class T>
void null_zero_dates(Conversion& conversion) {
    const Values& values = *conversion.values;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values.at<T>(row) == zero_date<T>) conversion.zero_date_rows.push_back(row);
    }
    if (conversion.zero_date_rows.empty()) return;
    auto cleaned = std::make_shared<Values>(Values::like(values));
    for (std::size_t row = 0; row < values.size(); ++row) {
        values.at<T>(row) == zero_date<T> ? cleaned->push_null() : cleaned->push_from(values, row);
    }
    conversion.values = std::move(cleaned);
}

ValueCheck check_between(const Type& from, const Type& to, bool converts) {
    if (converts || !holds(to, from)) return check_for(to);
    if (!from.may_be_blank || std::ranges::contains(to.labels, "")) return nullptr;
    return [](const Type&, const Values& values, std::size_t row) -> ValueError {
        return values.bytes(row).empty() ? "it is not one of the column's labels" : nullptr;
    };
}

std::shared_ptr<const Values> without_malformed(const Values& values, std::size_t column,
                                                std::vector<Refusal>& refusals) {
    auto kept = std::make_shared<Values>(Values::like(values));
    for (std::size_t row = 0; row < values.size(); ++row) {
        const bool is_kept = values.is_null(row) || is_utf8(values.bytes(row));
        is_kept ? kept->push_from(values, row) : kept->push_null();
        if (!is_kept) refusals.push_back({row, column, malformed_text});
    }
    return kept;
}

/// Returns their rows.
std::vector<std::size_t> null_empty_values(Conversion& conversion) {
    const Values& values = *conversion.values;
    std::vector<std::size_t> empty;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (!values.is_null(row) && values.raw(row).empty()) empty.push_back(row);
    }
    if (empty.empty()) return empty;
    auto cleaned = std::make_shared<Values>(Values::like(values));
    for (std::size_t row = 0; row < values.size(); ++row)
        values.raw(row).empty() ? cleaned->push_null() : cleaned->push_from(values, row);
    conversion.values = std::move(cleaned);
    return empty;
}

}  // namespace

ColumnConverter::ColumnConverter(Type from, Type to, bool nullable)
    : from_(std::move(from)),
      to_(std::move(to)),
      nullable_(nullable),
      kernel_(kernel_for(from_, to_)),
      check_(check_between(from_, to_, kernel_ != nullptr)) {}

Conversion ColumnConverter::convert(std::shared_ptr<const Values> values, std::size_t column,
                                    std::vector<Refusal>& refusals) const {
    const std::size_t rows = values->size();
    if (!nullable_ && values->has_nulls()) {
        for (std::size_t row = 0; row < rows; ++row) {
            if (values->is_null(row))
                refusals.push_back({row, column, "the column allows no NULL"});
        }
    }
    if (is_calendar(from_) && from_.max == beyond_count) {
        for (std::size_t row = 0; row < rows; ++row) {
            if (values->at<std::int64_t>(row) == beyond_count)
                refusals.push_back({row, column, "it is out of range"});
        }
    }
    if (from_.may_be_malformed && to_.kind != Kind::binary && !is_ascii(values->contents()))
        values = without_malformed(*values, column, refusals);
    if (kernel_ != nullptr) {
        auto converted = std::make_shared<Values>(to_);
        converted->reserve(rows, values->contents().size());
        Context context{from_, to_, *values, *converted, column, refusals};
        kernel_(context);
        values = std::move(converted);
    }
    Conversion result{std::move(values)};
    if (from_.irregular_dates && is_calendar(to_) && !to_.irregular_dates) {
        to_.kind == Kind::date ? null_zero_dates<std::int32_t>(result)
                               : null_zero_dates<std::int64_t>(result);
        for (const std::size_t row :
             nullable_ ? std::vector<std::size_t>() : result.zero_date_rows) {
            refusals.push_back({row, column, "the column has neither a zero date nor NULL"});
        }
    }
    for (const std::size_t row :
         to_.empty_is_null ? null_empty_values(result) : std::vector<std::size_t>()) {
        nullable_ ? void(++result.empty_values)
                  : refusals.push_back({row, column, "the column has neither '' nor NULL"});
    }
    if (check_ != nullptr && !plainly_fits(to_, *result.values)) {
        const Values& checked = *result.values;
        for (std::size_t row = 0; row < rows; ++row) {
            if (checked.is_null(row)) continue;
            if (const ValueError value_error = check_(to_, checked, row)) {
                refusals.push_back({row, column, value_error});
            }
        }
    }
    for (std::size_t row = 0; to_.objection && row < rows; ++row) {
        if (result.values->is_null(row)) continue;
        if (const ValueError value_error = to_.objection(result.values->bytes(row)))
            refusals.push_back({row, column, value_error});
    }
    return result;
}

bool convertible(const Type& from, const Type& to) {
    if (from.kind == to.kind || from.kind == Kind::dynamic) return true;
    // Each of these would go through text, and give a value that only looks alike.
    if (to.kind == Kind::binary) return is_textual(from) && from.kind != Kind::bits;
    if (from.kind == Kind::binary) return takes_bytes(to);
    if (to.kind == Kind::uuid) return !is_number(from) && from.kind != Kind::bits;
    if (to.kind == Kind::bits) return !is_number(from) || from.kind == Kind::integer;
    return true;
}

std::optional<std::string> convert_text(const Type& from, const Type& to, std::string_view text) {
    auto value = std::make_shared<Values>(from);
    if (parser_for(from)(from, text, *value) != nullptr) return std::nullopt;
    std::vector<Refusal> refusals;
    const auto converted = ColumnConverter(from, to, false).convert(value, 0, refusals).values;
    if (!refusals.empty()) return std::nullopt;
    return text_form(to, *converted, 0);
}

}  // namespace rowhaul
