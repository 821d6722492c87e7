#include "pipeline/script/js_values.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/utf8.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/dynamic.hpp"

namespace rowhaul::js {
namespace {

constexpr std::int64_t safe_integers = (std::int64_t{1} << 53) - 1;

JSValue make_integer(JSContext* context, std::int64_t value) {
    return value >= -safe_integers && value <= safe_integers ? JS_NewInt64(context, value)
                                                             : JS_NewBigInt64(context, value);
}

JSValue make_string(JSContext* context, std::string_view text) {
    return JS_NewStringLen(context, text.empty() ? "" : text.data(), text.size());
}

JSValue make_bytes(JSContext* context, std::string_view bytes) {
    const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.empty() ? "" : bytes.data());
    const Value buffer(context, JS_NewArrayBufferCopy(context, data, bytes.size()));
    if (JS_IsException(*buffer) != 0) return JS_EXCEPTION;
    std::array arguments{*buffer, JS_UNDEFINED, JS_UNDEFINED};
    return JS_NewTypedArray(context, arguments.size(), arguments.data(), JS_TYPED_ARRAY_UINT8);
}

}  // namespace

ColumnToJs::ColumnToJs(Type type)
    : type_(std::move(type)),
      format_(formatter_for(type_)),
      decimals_as_numbers_(type_.kind == Kind::dynamic && has_decimals_as_numbers(type_)) {}

JSValue ColumnToJs::make(JSContext* context, const Values& values, std::size_t row) {
    if (values.is_null(row)) return JS_NULL;
    switch (type_.kind) {
    case Kind::boolean: return JS_NewBool(context, values.at<bool>(row) ? 1 : 0);
    case Kind::integer: return make_integer(context, values.at<std::int64_t>(row));
    case Kind::float32: return JS_NewFloat64(context, values.at<float>(row));
    case Kind::float64: return JS_NewFloat64(context, values.at<double>(row));
    case Kind::binary: return make_bytes(context, values.bytes(row));
    case Kind::dynamic: return from_dynamic(context, values.bytes(row));
    case Kind::timestamp:
    case Kind::instant:
        if (values.at<std::int64_t>(row) != beyond_count) break;
        return JS_ThrowRangeError(context, "a timestamp is too late to count in microseconds");
    default: break;
    }
    if (type_.flavour == Flavour::unsigned64) {
        const auto value = static_cast<std::uint64_t>(values.at<Int128>(row));
        return value <= safe_integers ? JS_NewInt64(context, static_cast<std::int64_t>(value))
                                      : JS_NewBigUint64(context, value);
    }
    if (values.width() == 0) {
        const auto text = values.bytes(row);
        if (!is_utf8(text)) return JS_ThrowRangeError(context, "a text is not valid UTF-8");
        if (type_.fixed && text.ends_with(' ')) handed_.note(text);
        return make_string(context, text);
    }
    scratch_.clear();
    format_(type_, values, row, scratch_);
    if (type_.kind == Kind::instant) handed_.note(scratch_.view());
    return make_string(context, scratch_.view());
}

JSValue ColumnToJs::from_dynamic(JSContext* context, std::string_view stored) {
    const Dynamic value(stored);
    const Type& declared = *type_.element;
    const auto as = [&](Kind kind, JSValue made) {
        handed_.kinds |= kinds_of(kind);
        return made;
    };
    if (value.type == Dynamic::text && is_utf8(value.bytes))
        return as(Kind::text, make_string(context, value.bytes));
    if (value.type == Dynamic::text) handed_.note(stored);
    if (value.type >= Dynamic::text) return as(Kind::binary, make_bytes(context, value.bytes));
    const bool whole = value.type == Dynamic::integer;
    if (decimals_as_numbers_ && (whole || std::isfinite(value.as_real()))) {
        Bytes& text = scratch_;
        text.clear();
        if (const auto units =
                whole ? std::nullopt : decimal_behind(value.as_real(), declared.scale)) {
            format_decimal(*units, declared.scale, text);
        } else if (whole) {
            format_integer(value.as_integer(), text);
            if (declared.scale > 0) text.append("." + std::string(declared.scale, '0'));
        } else {
            format_float(value.as_real(), true, text);
        }
        return as(Kind::text, make_string(context, text.view()));
    }
    if (whole && declared.kind == Kind::boolean && value.as_integer() >> 1 == 0)
        return as(Kind::boolean, JS_NewBool(context, static_cast<int>(value.as_integer())));
    if (whole) return as(Kind::integer, make_integer(context, value.as_integer()));
    if (value.as_real() == std::trunc(value.as_real())) handed_.note(stored);
    // JS_NewFloat64 would make an integer of 1.0.
    return as(Kind::float64, __JS_NewFloat64(context, value.as_real()));
}

void FromJs::read(JSValue value, Scalar& out) {
    out.floating = JS_VALUE_GET_TAG(value) == JS_TAG_FLOAT64;
    switch (JS_VALUE_GET_TAG(value)) {
    case JS_TAG_NULL:
    case JS_TAG_UNDEFINED: out.text.clear(); return out.kind.reset();
    case JS_TAG_INT: return read_number(JS_VALUE_GET_INT(value), out);
    case JS_TAG_FLOAT64: return read_number(JS_VALUE_GET_FLOAT64(value), out);
    case JS_TAG_STRING:
    case JS_TAG_STRING_ROPE: return read_string(value, out);
    case JS_TAG_BOOL:
        out.kind = Kind::boolean;
        out.text = JS_VALUE_GET_BOOL(value) != 0 ? "true" : "false";
        return;
    case JS_TAG_BIG_INT:
    case JS_TAG_SHORT_BIG_INT:
        out.text = sandbox_.text(value);
        out.kind = to_integer(out.text) ? Kind::integer : Kind::decimal;
        return;
    default: return read_object(value, out);
    }
}

void FromJs::read_number(double number, Scalar& out) {
    const bool whole = std::abs(number) <= safe_integers && number == std::trunc(number) &&
                       (number != 0 || !std::signbit(number));
    scratch_.clear();
    whole ? format_integer(static_cast<std::int64_t>(number), scratch_)
          : format_float(number, false, scratch_);
    out.kind = whole ? Kind::integer : Kind::float64;
    out.text = scratch_.view();
}

void FromJs::read_string(JSValue value, Scalar& out) {
    out.kind = Kind::text;
    out.text = sandbox_.text(value);
    if (!is_utf8(out.text))
        fail(ErrorKind::bad_row, "it holds half a surrogate pair, which UTF-8 does not have");
}

void FromJs::read_object(JSValue value, Scalar& out) {
    JSContext* context = sandbox_.context();
    const JSValue result = JS_Call(context, *flatten_, JS_UNDEFINED, 1, &value);
    if (JS_IsException(result) != 0) {
        Value thrown(context, JS_GetException(context));
        if (JS_IsString(*thrown) != 0) fail(ErrorKind::bad_row, "{}", sandbox_.text(*thrown));
        JS_Throw(context, thrown.release());
    }
    const Value flat = sandbox_.own(result);
    if (JS_IsString(*flat) != 0) {
        read_string(*flat, out);
        out.kind = Kind::json;
    } else if (std::int64_t millis = 0; JS_IsNumber(*flat) != 0) {
        JS_ToInt64(context, &millis, *flat);
        scratch_.clear();
        format_timestamp(millis * 1000, scratch_);
        out = {Kind::instant, std::string(scratch_.view()) + "+00:00"};
    } else {
        std::size_t size = 0;
        const auto* data = reinterpret_cast<const char*>(JS_GetArrayBuffer(context, &size, *flat));
        if (data == nullptr) sandbox_.own(JS_EXCEPTION);
        out = {Kind::binary, {data, size}};
    }
}

}  // namespace rowhaul::js
