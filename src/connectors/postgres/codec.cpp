#include "connectors/postgres/codec.hpp"

#include "base/large_values.hpp"
#include "connectors/postgres/numeric.hpp"
#include "connectors/postgres/types.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/uuid.hpp"
#include "io/wire.hpp"

namespace rowhaul::postgres {
namespace {

constexpr std::int64_t epoch_micros = epoch_days * micros_per_day;

template <class OnWire, class Stored>
void decode_number(const Type&, std::string_view field, Values& out) {
    out.push(static_cast<Stored>(WireReader(field).big<OnWire>()));
}

template <class T, T epoch>
void decode_calendar(const Type&, std::string_view field, Values& out) {
    const T value = WireReader(field).big<T>();
    if (is_infinite(value)) return out.push(value);
    // Only a timestamp can come so close to the end: see `beyond_count`.
    out.push<T>(std::min<T>(value, plus_infinity<T> - 1 - epoch) + epoch);
}

void decode_bytes(const Type&, std::string_view field, Values& out) {
    out.push_bytes(field);
}

void decode_jsonb(const Type&, std::string_view field, Values& out) {
    WireReader in(field);
    in.byte();
    out.push_bytes(in.rest());
}

void decode_uuid(const Type&, std::string_view field, Values& out) {
    format_uuid(WireReader(field).bytes(16), out.open_value());
    out.end_value();
}

void decode_bits(const Type&, std::string_view field, Values& out) {
    WireReader in(field);
    const std::size_t count = in.big<std::uint32_t>();
    const std::string_view bits = in.bytes((count + 7) / 8);
    for (std::size_t i = 0; i < count; ++i) {
        out.open_value().put(static_cast<char>('0' + (bits[i / 8] >> (7 - i % 8) & 1)));
    }
    out.end_value();
}

template <class T>
void put_field(T value, Bytes& out) {
    char* at = out.room(4 + sizeof value);
    store(at, std::byteswap(std::int32_t{sizeof value}));
    store(at + 4, std::byteswap(value));
    out.end_at(at + 4 + sizeof value);
}

template <class OnWire, class Stored>
void encode_number(const Type&, const Values& values, std::size_t row, Bytes& out) {
    put_field(static_cast<OnWire>(values.at<Stored>(row)), out);
}

template <class T, T epoch>
void encode_calendar(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const T value = values.at<T>(row);
    put_field<T>(is_infinite(value) ? value : value - epoch, out);
}

void encode_bytes(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto value = values.bytes(row);
    put_length(value.size(), out);
    out.append_piece(value);
}

void encode_jsonb(const Type&, const Values& values, std::size_t row, Bytes& out) {
    put_length(values.bytes(row).size() + 1, out);
    out.put('\1');
    out.append(values.bytes(row));
}

void encode_money(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto value = values.at<Int128>(row);
    if (value != static_cast<std::int64_t>(value))
        fail(ErrorKind::bad_row, "a value is out of range for money");
    put_field(static_cast<std::int64_t>(value), out);
}

void encode_interval(const Type&, const Values& values, std::size_t row, Bytes& out) {
    put_length(16, out);
    out.put_big_endian(values.at<std::int64_t>(row));
    out.fill(8, 0);
}

void encode_uuid(const Type&, const Values& values, std::size_t row, Bytes& out) {
    put_length(16, out);
    out.put(uuid_bytes(values.bytes(row)));
}

void encode_bits(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto bits = values.bytes(row);
    put_length(4 + (bits.size() + 7) / 8, out);
    out.put_big_endian(static_cast<std::int32_t>(bits.size()));
    for (std::size_t first = 0; first < bits.size(); first += 8) {
        int byte = 0;
        for (std::size_t i = first; i < first + 8; ++i) {
            byte = byte << 1 | (i < bits.size() && bits[i] == '1' ? 1 : 0);
        }
        out.put(static_cast<char>(byte));
    }
}

}  // namespace

void put_length(std::size_t length, Bytes& out) {
    constexpr std::size_t largest = (1 << 30) - 1024;
    if (length > largest)
        fail(ErrorKind::bad_row, "a value is larger than PostgreSQL's limit of 1 GB");
    out.put_big_endian(static_cast<std::int32_t>(length));
}

Decoder decoder_for(const Type& type) {
    if (type.kind == Kind::opaque || type.kind == Kind::other) return decode_bytes;
    switch (type.wire) {
    case boolean: return decode_number<std::uint8_t, bool>;
    case int2: return decode_number<std::int16_t, std::int64_t>;
    case int4: return decode_number<std::int32_t, std::int64_t>;
    case oid: return decode_number<std::uint32_t, std::int64_t>;
    case int8:
    case time:
    case float8: return decode_number<std::int64_t, std::int64_t>;
    case float4: return decode_number<std::int32_t, std::int32_t>;
    case money: return decode_number<std::int64_t, Int128>;
    case date: return decode_calendar<std::int32_t, epoch_days>;
    case timestamp:
    case timestamptz: return decode_calendar<std::int64_t, epoch_micros>;
    case uuid: return decode_uuid;
    case bit:
    case varbit: return decode_bits;
    case jsonb: return decode_jsonb;
    case numeric:
        if (is_packed_decimal(type)) {
            return [](const Type& decimal, std::string_view field, Values& out) {
                out.push(decode_numeric(field, decimal.scale));
            };
        }
        return [](const Type&, std::string_view field, Values& out) {
            decode_numeric_as_text(field, out.open_value());
            out.end_value();
        };
    default: return decode_bytes;
    }
}

Encoder encoder_for(const Type& type) {
    if (type.kind == Kind::opaque || type.kind == Kind::other) return encode_bytes;
    switch (type.wire) {
    case boolean: return encode_number<std::uint8_t, bool>;
    case int2: return encode_number<std::int16_t, std::int64_t>;
    case int4:
    case oid: return encode_number<std::int32_t, std::int64_t>;
    case int8:
    case time:
    case float8: return encode_number<std::int64_t, std::int64_t>;
    case float4: return encode_number<std::int32_t, std::int32_t>;
    case money: return encode_money;
    case interval: return encode_interval;
    case date: return encode_calendar<std::int32_t, epoch_days>;
    case timestamp:
    case timestamptz: return encode_calendar<std::int64_t, epoch_micros>;
    case uuid: return encode_uuid;
    case bit:
    case varbit: return encode_bits;
    case jsonb: return encode_jsonb;
    case numeric:
        if (is_packed_decimal(type)) {
            return [](const Type& decimal, const Values& values, std::size_t row, Bytes& out) {
                encode_numeric(values.at<Int128>(row), decimal.scale, out);
            };
        }
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            encode_numeric_from_text(values.bytes(row), out);
        };
    default: return encode_bytes;
    }
}

RowDecoder::RowDecoder(std::vector<Type> types)
    : types_(std::move(types)), decoders_(collect(types_, decoder_for)) {}

void RowDecoder::decode(std::string_view fields, std::span<Values> out, bool consumes) const {
    const char* at = fields.begin();
    for (std::size_t column = 0; column < decoders_.size(); ++column) {
        const bool has_length = fields.end() - at >= 4;
        const auto length = has_length ? load_big_endian<std::int32_t>(at) : 0;
        if (!has_length || length > fields.end() - at - 4)
            fail("PostgreSQL sent a row that is cut short");
        at += 4;
        if (length < 0) {
            out[column].push_null();
        } else if (consumes && std::cmp_greater(length, large_value_bytes) &&
                   (decoders_[column] == decode_bytes || decoders_[column] == decode_jsonb))
            [[unlikely]] {
            const std::string_view field(std::exchange(at, at + length), length);
            move_bytes(field.substr(decoders_[column] == decode_jsonb ? 1 : 0),
                       out[column].open_value());
            out[column].end_value();
        } else {
            decoders_[column](types_[column], {at, static_cast<std::size_t>(length)}, out[column]);
            at += length;
        }
    }
}

}  // namespace rowhaul::postgres
