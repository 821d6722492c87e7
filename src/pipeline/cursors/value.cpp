#include "pipeline/cursors/value.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul {
namespace {

std::optional<std::int64_t> rounded_down(double number) {
    if (!(std::abs(number) < 0x1p63)) return std::nullopt;
    return static_cast<std::int64_t>(std::floor(number));
}

std::optional<CursorValue> number_value(std::optional<std::int64_t> number) {
    return number.transform([](std::int64_t value) { return CursorValue{value}; });
}

std::optional<CursorValue> time_value(std::optional<std::int64_t> time, bool has_zone) {
    return time.transform([&](std::int64_t value) { return CursorValue{value, true, has_zone}; });
}

}  // namespace

std::optional<std::int64_t> number_at_most(const std::string& text) {
    if (const auto integer = to_integer(text)) return integer;
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0') return std::nullopt;
    // A double may round up, past values that are yet to come.
    return rounded_down(number < 0x1p53 ? number : std::nextafter(number, 0.0));
}

std::optional<CursorValue> cursor_value(const Column& column, const Values& values,
                                        std::size_t row) {
    const Type& type = column.type;
    if (values.is_null(row)) return std::nullopt;
    if (type.kind == Kind::integer) return CursorValue{values.at<std::int64_t>(row)};
    if (type.kind == Kind::date) {
        const auto date = values.at<std::int32_t>(row);
        return time_value(is_infinite(date) ? std::nullopt : make_timestamp(date, 0), false);
    }
    if (is_calendar(type))
        return time_value(values.at<std::int64_t>(row), type.kind == Kind::instant);
    if (type.kind != Kind::dynamic)
        return number_value(number_at_most(text_form(type, values, row)));
    const Dynamic stored(values.bytes(row));
    if (stored.type == Dynamic::integer) return CursorValue{stored.as_integer()};
    if (stored.type == Dynamic::real) return number_value(rounded_down(stored.as_real()));
    const auto time = parse_timestamp(stored.bytes);
    if (!time) {
        fail(
            "--cursor needs numbers or timestamps of the form YYYY-MM-DD HH:MM:SS, and column {} "
            "holds something else; convert it in a --query",
            column.name);
    }
    return time_value(time->value, time->offset_seconds.has_value());
}

}  // namespace rowhaul
