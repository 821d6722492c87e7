#include "pipeline/script/output_column.hpp"

#include <charconv>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/dynamic.hpp"

namespace rowhaul::js {
namespace {

constexpr Kinds numbers = kinds_of(Kind::integer, Kind::float32, Kind::float64, Kind::decimal);

bool is_within(Kinds kinds, Kinds limit) {
    return (kinds & ~limit) == 0;
}

Type any_decimal() {
    return {.kind = Kind::decimal, .nan = true, .infinity = true};
}

bool is_decimal(std::string_view text) {
    const auto digits = scan_number(text);
    return digits && digits->exponent == 0 && text[0] != '+' && !digits->whole.empty() &&
           (digits->whole.size() == 1 || digits->whole[0] != '0');
}

double double_of(std::string_view text) {
    double value = 0;
    std::from_chars(text.begin(), text.end(), value);
    return value;
}

/// What a dynamic column's declaration suggests.
Kind meant_kind(const Type& type) {
    return type.kind == Kind::dynamic && type.element ? type.element->kind : type.kind;
}

Type type_for(Kinds kinds, bool big_integers) {
    if (kinds == kinds_of(Kind::boolean)) return {.kind = Kind::boolean};
    if (kinds == kinds_of(Kind::integer)) return integer_type(64);
    if (kinds == kinds_of(Kind::json)) return {.kind = Kind::json};
    if (kinds == kinds_of(Kind::instant))
        return {.kind = Kind::instant, .scale = 6, .infinity = true, .irregular_dates = true};
    if ((kinds & kinds_of(Kind::binary)) != 0) return {.kind = Kind::binary};
    if (kinds == 0 || !is_within(kinds, numbers)) return {.kind = Kind::text, .nul = true};
    if (big_integers || (kinds & kinds_of(Kind::decimal)) != 0) return any_decimal();
    return float_type(Kind::float64);
}

/// As SQLite stores it in a column of numbers, if that gives the same digits back.
bool push_as_number(std::string_view text, Values& out) {
    static const Type real{.kind = Kind::float64};
    if (!is_decimal(text)) return false;
    const auto whole = to_integer(text.substr(0, text.find('.')));
    if (whole && scan_number(text)->fraction_digits() == 0) {
        Dynamic::push_number(out, Dynamic::integer, *whole);
        return true;
    }
    Values parsed(real);
    if (parser_for(real)(real, text, parsed) != nullptr) return false;
    Dynamic::push_number(out, Dynamic::real, parsed.at<double>(0));
    return true;
}

std::string stored_as(Dynamic::Class type, std::string_view bytes) {
    return static_cast<char>(type) + std::string(bytes);
}

}  // namespace

OutputColumn::OutputColumn(std::string name, std::optional<Type> read_as)
    : name_(std::move(name)),
      read_as_(std::move(read_as)),
      decimals_as_numbers_(read_as_ && read_as_->kind == Kind::dynamic &&
                           has_decimals_as_numbers(*read_as_)) {}

void OutputColumn::check(const Scalar& value) const {
    if (value.kind == Kind::float64 && value.text == "NaN" && read_as_ &&
        read_as_->kind == Kind::dynamic)
        fail(ErrorKind::bad_row, "it is NaN, which the source's column does not have");
}

void OutputColumn::set(std::size_t row, const Scalar& value) {
    cells_.push_back({row, value.kind, value.floating});
    texts_.push_bytes(value.kind ? std::string_view(value.text) : "");
    changed_ = true;
}

/// If so, the value is the last of `trial`.
bool OutputColumn::takes(Kind kind, std::string_view text, Values& trial) const {
    const Type& type = *read_as_;
    if (type.kind == Kind::float32) {
        // Its text is a double's.
        const double value = double_of(text);
        if (static_cast<float>(value) != value && text != "NaN") return false;
        trial.push(static_cast<float>(value));
    } else if ((kind == Kind::float64 && text == "-0" && type.kind != Kind::float64) ||
               parser_for(type)(type, text, trial) != nullptr) {
        return false;
    }
    const ValueCheck limit = check_for(type);
    return limit == nullptr || limit(type, trial, trial.size() - 1) == nullptr;
}

/// The script could have been handed just this value.
bool OutputColumn::is_spelt_as_read(Kind kind, std::string_view text, Values& trial) {
    const Type& type = *read_as_;
    switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::binary: return kind == type.kind && takes(kind, text, trial);
    case Kind::float32:
    case Kind::float64:
        return (kind == Kind::integer || kind == Kind::float64) && takes(kind, text, trial);
    default: break;
    }
    const bool of_its_kind = type.flavour == Flavour::unsigned64
                                 ? kind == Kind::integer || kind == Kind::decimal
                                 : kind == Kind::text || kind == type.kind;
    if (!of_its_kind || !takes(kind, text, trial)) return false;
    scratch_.clear();
    formatter_for(type)(type, trial, trial.size() - 1, scratch_);
    return scratch_.view() == text;
}

/// It is another spelling of a value of the read type.
bool OutputColumn::means_as_read(Kind kind, std::string_view text, Values& trial) const {
    const Kind own = read_as_->kind;
    bool alike = (own == Kind::decimal && is_within(kinds_of(kind), numbers)) ||
                 (own == Kind::array && kind == Kind::json);
    if ((own == Kind::timestamp || own == Kind::instant) && kind == Kind::text) {
        const auto time = parse_timestamp(text);
        alike =
            time && time->has_time && time->offset_seconds.has_value() == (own == Kind::instant);
    }
    return alike && takes(kind, text, trial);
}

void OutputColumn::note_misfit(Kind kind, std::string_view text, Values& trial) {
    if (kind == Kind::text && read_as_ && read_as_->kind == Kind::decimal && is_decimal(text))
        kind = Kind::decimal;
    has_misfits_ = true;
    kinds_ |= kinds_of(kind);
    misfits_convert_ = misfits_convert_ && read_as_ && means_as_read(kind, text, trial);
    strings_are_numbers_ = strings_are_numbers_ && (kind != Kind::text || is_decimal(text));
    // A double holds any integer of 15 digits.
    has_big_integers_ |= kind == Kind::integer && text.size() > 15;
}

void OutputColumn::push_dynamic(const Cell& cell, std::string_view text, const Handed& handed,
                                Values& out) {
    Kind kind = *cell.kind;
    if (kind == Kind::integer && cell.floating) {
        const double real = double_of(text);
        const std::string_view bytes(reinterpret_cast<const char*>(&real), sizeof real);
        if (handed.has(stored_as(Dynamic::real, bytes))) kind = Kind::float64;
    }
    kinds_ |= kinds_of(kind);
    has_big_integers_ |= kind == Kind::integer && text.size() > 15;
    switch (kind) {
    case Kind::boolean:
        return Dynamic::push_number(out, Dynamic::integer, std::int64_t{text == "true" ? 1 : 0});
    case Kind::integer: return Dynamic::push_number(out, Dynamic::integer, *to_integer(text));
    case Kind::float64: return Dynamic::push_number(out, Dynamic::real, double_of(text));
    case Kind::binary: {
        const bool was_text = handed.has(stored_as(Dynamic::text, text));
        return Dynamic::push_bytes(out, was_text ? Dynamic::text : Dynamic::blob, text);
    }
    default:
        if (!decimals_as_numbers_ || !push_as_number(text, out))
            Dynamic::push_bytes(out, Dynamic::text, text);
    }
}

void OutputColumn::push_text(const Values& values, std::size_t row, Values& out) const {
    const Type& type = *read_as_;
    if (values.is_null(row)) return out.push_null();

    if (is_calendar(type) && type.kind != Kind::date &&
        values.at<std::int64_t>(row) == beyond_count)
        fail("column {} holds a timestamp that is too late to count in microseconds", name_);
    type.kind == Kind::float32 ? format_float(values.at<float>(row), false, out.open_value())
                               : formatter_for(type)(type, values, row, out.open_value());
    out.end_value();
}

std::shared_ptr<Values> OutputColumn::as_text(const Values& values) const {
    auto texts = std::make_shared<Values>(0);
    for (std::size_t row = 0; row < values.size(); ++row) push_text(values, row, *texts);
    return texts;
}

Piece OutputColumn::finish(Origins origins, bool in_order,
                           const std::shared_ptr<const Values>& read, const Handed& handed) {
    handed_ = handed.kinds;
    const Kinds as_read = read_as_ ? kinds_of(read_as_->kind) : 0;
    if (read && cells_.empty() && in_order) {
        has_nulls_ |= read->has_nulls();
        kinds_ |= as_read;
        return {false, read};
    }
    bool in_text = !read_as_;
    const std::size_t width = in_text ? 0 : width_of(*read_as_);
    auto out = std::make_shared<Values>(width);
    Values trial(width);
    std::size_t next = 0;
    for (std::size_t row = 0; row < origins.size(); ++row) {
        const Cell* cell =
            next < cells_.size() && cells_[next].row == row ? &cells_[next++] : nullptr;
        if (cell != nullptr ? !cell->kind
                            : !read || !origins[row] || read->is_null(*origins[row])) {
            out->push_null();
        } else if (cell == nullptr) {
            kinds_ |= as_read;
            in_text ? push_text(*read, *origins[row], *out) : out->push_from(*read, *origins[row]);
        } else if (const auto text = texts_.bytes(next - 1); as_read == kinds_of(Kind::dynamic)) {
            push_dynamic(*cell, text, handed, *out);
        } else if (read_as_ && read_as_->fixed && cell->kind == Kind::text && handed.has(text)) {
            // Its trailing spaces are the source's padding.
            kinds_ |= as_read;
            out->push_bytes(text);
        } else if (read_as_ && is_spelt_as_read(*cell->kind, text, trial)) {
            kinds_ |= as_read;
            in_text ? out->push_bytes(text) : out->push_from(trial, trial.size() - 1);
        } else {
            note_misfit(*cell->kind, text, trial);
            if (!std::exchange(in_text, true)) out = as_text(*out);
            out->push_bytes(text);
        }
    }
    has_nulls_ |= out->has_nulls();
    cells_.clear();
    texts_ = Values::like(texts_);
    return {in_text, std::move(out)};
}

/// It holds anything, but its declaration would mislead if all values are of another sort now.
std::optional<Type> OutputColumn::new_dynamic_type() const {
    const Kind declared = meant_kind(*read_as_);
    if (kinds_ == 0 || (kinds_ & (handed_ | kinds_of(Kind::dynamic))) != 0) return std::nullopt;
    const bool differs = kinds_ == kinds_of(Kind::boolean) ? declared != Kind::boolean
                         : declared == Kind::text          ? is_within(kinds_, numbers)
                         : declared == Kind::integer || declared == Kind::float64
                             ? kinds_ == kinds_of(Kind::text)
                             : false;
    return differs ? std::optional(type_for(kinds_, has_big_integers_)) : std::nullopt;
}

std::optional<Type> OutputColumn::new_type(const Type* wanted) const {
    if (read_as_ && read_as_->kind == Kind::dynamic) return new_dynamic_type();
    const Kind meant = wanted == nullptr ? Kind::other : meant_kind(*wanted);
    // A column of text gets the script's own spelling.
    if (read_as_ && (!has_misfits_ || (misfits_convert_ && meant != Kind::text)))
        return std::nullopt;
    const bool read_text = read_as_ && read_as_->kind == Kind::text;
    if (meant == Kind::decimal && strings_are_numbers_ && !read_text &&
        is_within(kinds_, numbers | kinds_of(Kind::text)))
        return any_decimal();
    const bool read_big = read_as_ && read_as_->kind == Kind::integer &&
                          (kinds_ & kinds_of(Kind::integer)) != 0 &&
                          read_as_->max > std::numeric_limits<std::uint32_t>::max();
    return type_for(kinds_, has_big_integers_ || read_big);
}

std::shared_ptr<const Values> OutputColumn::converted(const Piece& piece,
                                                      const std::optional<Type>& new_type) const {
    if (!piece.as_text && !new_type) return piece.values;
    const Type& type = new_type ? *new_type : *read_as_;
    std::shared_ptr<const Values> texts = piece.as_text ? piece.values : as_text(*piece.values);
    if (type.kind == Kind::text || type.kind == Kind::binary) return texts;
    const Parser parse = parser_for(type);
    auto values = std::make_shared<Values>(type);
    for (std::size_t row = 0; row < texts->size(); ++row) {
        if (texts->is_null(row)) {
            values->push_null();
        } else if (const ValueError value_error = parse(type, texts->bytes(row), *values)) {
            fail("column {}: {} cannot be kept: {}", name_, texts->bytes(row), value_error);
        }
    }
    return values;
}

}  // namespace rowhaul::js
