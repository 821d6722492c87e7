#include "connectors/duckdb/vectors.hpp"

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"

namespace rowhaul::duckdb {
namespace {

/// DuckDB keeps a decimal of up to this many digits in 64 bits.
constexpr int short_digits = 18;

/// Its minus infinity is one above ours.
template <class T>
T from_calendar(T value) {
    if (value == -plus_infinity<T>) return minus_infinity<T>;
    if (is_irregular(value)) fail("a date is too far in the past; cast it to VARCHAR in a --query");
    return value;
}

template <class T>
T to_calendar(T value) {
    return std::max(value, T{-plus_infinity<T>});
}

CString string_for(std::string_view bytes) {
    CString string{static_cast<std::uint32_t>(bytes.size()), {}};
    if (bytes.size() <= CString::inlined) {
        std::ranges::copy(bytes, string.start);
    } else {
        std::copy_n(bytes.data(), 4, string.start);
        store(string.start + 4, bytes.data());
    }
    return string;
}

}  // namespace

Carrier carrier_of(const Type& type) {
    if (is_packed_decimal(type)) {
        const int digits = type.precision <= short_digits ? short_digits : packed_decimal_digits;
        return {TypeId::decimal, formatted("DECIMAL({},{})", digits, type.scale), digits};
    }
    switch (type.kind) {
    case Kind::boolean: return {TypeId::boolean, "BOOLEAN"};
    case Kind::integer: return {TypeId::bigint, "BIGINT"};
    case Kind::float32: return {TypeId::float32, "FLOAT"};
    case Kind::float64: return {TypeId::float64, "DOUBLE"};
    case Kind::date: return {TypeId::date, "DATE"};
    case Kind::time: return {TypeId::time, "TIME"};
    case Kind::timestamp: return {TypeId::timestamp, "TIMESTAMP"};
    case Kind::instant: return {TypeId::instant, "TIMESTAMPTZ"};
    case Kind::binary: return {TypeId::blob, "BLOB"};
    default: return {TypeId::varchar, "VARCHAR"};
    }
}

Vector::Vector(CChunk* chunk, Count column)
    : vector_(api().data_chunk_get_vector(chunk, column)),
      data_(static_cast<char*>(api().vector_get_data(vector_))),
      validity_(api().vector_get_validity(vector_)) {}

void Vector::read(const Type& type, std::size_t first, std::size_t count, Values& out) const {
    const auto each = [&](const auto& push) {
        for (std::size_t row = first; row < first + count; ++row)
            is_null(row) ? out.push_null() : push(row);
    };
    const auto as = [&]<class T>(T) { each([&](std::size_t row) { out.push(at<T>(row)); }); };
    if (type.kind == Kind::date)
        return each([&](std::size_t row) { out.push(from_calendar(at<std::int32_t>(row))); });
    if (is_calendar(type))
        return each([&](std::size_t row) { out.push(from_calendar(at<std::int64_t>(row))); });
    if (is_packed_decimal(type) && type.precision <= short_digits)
        return each([&](std::size_t row) { out.push(Int128{at<std::int64_t>(row)}); });
    switch (out.width()) {
    case 0: return each([&](std::size_t row) { out.push_bytes(bytes(row)); });
    case 1: return as(char{});
    case 4: return as(std::int32_t{});
    case 8: return as(std::int64_t{});
    default: return as(Int128{});
    }
}

void Vector::fill(const Type& type, const Values& values, std::size_t first, std::size_t count) {
    const auto each = [&](const auto& value_at) {
        for (std::size_t row = 0; row < count; ++row)
            store(data_ + row * sizeof value_at(0), value_at(first + row));
    };
    if (values.width() == 0) {
        each([&](std::size_t row) { return string_for(values.bytes(row)); });
    } else if (type.kind == Kind::date) {
        each([&](std::size_t row) { return to_calendar(values.at<std::int32_t>(row)); });
    } else if (is_calendar(type)) {
        each([&](std::size_t row) { return to_calendar(values.at<std::int64_t>(row)); });
    } else if (is_packed_decimal(type) && type.precision <= short_digits) {
        each([&](std::size_t row) { return static_cast<std::int64_t>(values.at<Int128>(row)); });
    } else {
        std::ranges::copy(values.contents().substr(first * values.width(), count * values.width()),
                          data_);
    }
    if (!values.has_nulls()) return;
    api().vector_ensure_validity_writable(vector_);
    validity_ = api().vector_get_validity(vector_);
    for (std::size_t row = 0; row < count; ++row) {
        if (values.is_null(first + row)) validity_[row / 64] &= ~(std::uint64_t{1} << row % 64);
    }
}

}  // namespace rowhaul::duckdb
