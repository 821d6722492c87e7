#include "connectors/mysql/codec.hpp"

#include <mysql.h>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/eight_digits.hpp"

namespace rowhaul::mysql {
namespace {

using Decoder = RowDecoder::Decoder;

[[noreturn]] void fail_short() {
    fail("the server sent a row that is cut short");
}

[[gnu::always_inline]] inline std::string_view take(std::string_view& rest, std::size_t count) {
    if (rest.size() < count) [[unlikely]]
        fail_short();
    const std::string_view taken(rest.data(), count);
    rest.remove_prefix(count);
    return taken;
}

[[gnu::always_inline]] inline std::string_view take_counted(std::string_view& rest) {
    std::uint64_t count = static_cast<std::uint8_t>(take(rest, 1)[0]);
    if (count > 251) {
        const auto bytes = take(rest, count == 252 ? 2 : count == 253 ? 3 : 8);
        count = 0;
        std::memcpy(&count, bytes.data(), bytes.size());
    }
    return take(rest, count);
}

template <class OnWire, class Stored>
void decode_number(const Type&, std::string_view& rest, Values& out) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a TINYINT is a number.
    out.push(static_cast<Stored>(load<OnWire>(take(rest, sizeof(OnWire)).data())));
}

template <class Signed>
Decoder integer_decoder(bool is_unsigned) {
    return is_unsigned ? decode_number<std::make_unsigned_t<Signed>, std::int64_t>
                       : decode_number<Signed, std::int64_t>;
}

void decode_decimal(const Type& type, std::string_view& rest, Values& out) {
    const auto text = take_counted(rest);
    const auto point = std::ssize(text) - type.scale - 1;
    // Whole words are read, so the packet must go on.
    if (text.size() <= 9 && type.scale > 0 && point > 0 && text[point] == '.' && rest.size() >= 8 &&
        out.width() != 0) {
        const int sign = text[0] == '-' ? 1 : 0;
        const auto whole = load<std::uint64_t>(text.data() + sign) << 8 * (7 - point + sign) << 8;
        const auto fraction = load<std::uint64_t>(&text[point + 1]) << 8 * (8 - type.scale);
        const auto units =
            static_cast<std::int64_t>(gather_digits(whole >> 8 * type.scale | fraction));
        return out.push(Int128{sign == 0 ? units : -units});
    }
    const bool packed = is_packed_decimal(type);
    if (packed && text.size() <= 18 && point >= 0 &&
        (type.scale == 0 ? !text.contains('.') : text[point] == '.')) {
        std::int64_t units = 0;
        for (const char c : text) units = c >= '0' ? units * 10 + (c - '0') : units;
        return out.push(Int128{text[0] == '-' ? -units : units});
    }
    const auto digits = scan_number(text);
    if (!digits || !digits->fits(type.precision, type.scale)) {
        fail("the server sent {} as a {}; cast it in the query", text, type.native);
    }
    if (packed) return out.push(pack(*digits, type.scale));
    format_plain(*digits, type.scale, out.open_value());
    out.end_value();
}

std::int32_t date_in(std::string_view parts) {
    if (parts.size() < 4) return zero_date<std::int32_t>;
    return make_date({load<std::uint16_t>(parts.data()), parts[2], parts[3]});
}

/// From hours, minutes and seconds, then microseconds. Each is left out if all that follows is 0.
std::int64_t time_in(std::string_view parts, std::size_t start) {
    if (parts.size() < start + 3) return 0;
    const std::int64_t seconds = parts[start] * 3600 + parts[start + 1] * 60 + parts[start + 2];
    return seconds * micros_per_second +
           (parts.size() < start + 7 ? 0 : load<std::uint32_t>(&parts[start + 3]));
}

void decode_date(const Type&, std::string_view& rest, Values& out) {
    out.push(date_in(take_counted(rest)));
}

void decode_timestamp(const Type&, std::string_view& rest, Values& out) {
    const auto parts = take_counted(rest);
    out.push(make_timestamp(date_in(parts), time_in(parts, 4)).value());
}

void decode_time(const Type&, std::string_view& rest, Values& out) {
    const auto parts = take_counted(rest);
    if (parts.size() < 8) return out.push(std::int64_t{0});
    const std::int64_t time = load<std::uint32_t>(&parts[1]) * micros_per_day + time_in(parts, 5);
    out.push(parts[0] == 0 ? time : -time);
}

void decode_bits(const Type& type, std::string_view& rest, Values& out) {
    std::uint64_t value = 0;
    for (const char byte : take_counted(rest)) value = value << 8 | static_cast<std::uint8_t>(byte);
    for (auto bit = std::min<std::int64_t>(type.length, 64); bit-- > 0;) {
        out.open_value().put(static_cast<char>('0' + (value >> bit & 1)));
    }
    out.end_value();
}

void decode_bytes(const Type&, std::string_view& rest, Values& out) {
    out.push_bytes(take_counted(rest));
}

/// Null if the field cannot be a value of the type.
Decoder decoder_for(const Type& type, Field field) {
    const auto as = [&](Kind kind, Decoder decoder) {
        return type.kind == kind ? decoder : nullptr;
    };
    switch (field.type) {
    case MYSQL_TYPE_NULL: return decode_bytes;
    case MYSQL_TYPE_TINY: return as(Kind::integer, integer_decoder<std::int8_t>(field.is_unsigned));
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_SHORT:
        return as(Kind::integer, integer_decoder<std::int16_t>(field.is_unsigned));
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
        return as(Kind::integer, integer_decoder<std::int32_t>(field.is_unsigned));
    case MYSQL_TYPE_LONGLONG:
        if (field.is_unsigned)
            return type.flavour == Flavour::unsigned64 ? decode_number<std::uint64_t, Int128>
                                                       : nullptr;
        return as(Kind::integer, decode_number<std::int64_t, std::int64_t>);
    case MYSQL_TYPE_FLOAT: return as(Kind::float32, decode_number<float, float>);
    case MYSQL_TYPE_DOUBLE: return as(Kind::float64, decode_number<double, double>);
    case MYSQL_TYPE_NEWDECIMAL: return as(Kind::decimal, decode_decimal);
    case MYSQL_TYPE_DATE: return as(Kind::date, decode_date);
    case MYSQL_TYPE_TIME: return as(Kind::time, decode_time);
    case MYSQL_TYPE_DATETIME: return as(Kind::timestamp, decode_timestamp);
    case MYSQL_TYPE_TIMESTAMP: return as(Kind::instant, decode_timestamp);
    case MYSQL_TYPE_BIT: return as(Kind::bits, decode_bits);
    default: return width_of(type) == 0 && type.kind != Kind::decimal ? decode_bytes : nullptr;
    }
}

}  // namespace

RowDecoder::RowDecoder(std::vector<Type> types, std::span<const Field> fields)
    : types_(std::move(types)) {
    for (std::size_t column = 0; column < types_.size(); ++column) {
        decoders_.push_back(decoder_for(types_[column], fields[column]));
        if (decoders_.back() != nullptr) continue;
        fail("column {} does not come as the {} that the server announced; cast it in a --query",
             column + 1, types_[column].native);
    }
}

void RowDecoder::decode(std::string_view packet, std::span<Values> out) const {
    // After one byte comes a bitmap of NULLs, whose first two bits are unused.
    const auto nulls = take(packet, 1 + (decoders_.size() + 9) / 8).substr(1);
    for (std::size_t column = 0; column < decoders_.size(); ++column) {
        const bool null = (nulls[(column + 2) / 8] >> (column + 2) % 8 & 1) != 0;
        null ? out[column].push_null() : decoders_[column](types_[column], packet, out[column]);
    }
}

}  // namespace rowhaul::mysql
