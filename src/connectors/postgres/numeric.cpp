#include "connectors/postgres/numeric.hpp"

#include <cstdint>

#include "io/wire.hpp"

namespace rowhaul::postgres {
namespace {

enum Sign : std::uint16_t {
    positive = 0,
    negative = 0x4000,
    not_a_number = 0xC000,
    plus_infinite = 0xD000,
    minus_infinite = 0xF000,
};

struct Numeric {
    explicit Numeric(WireReader in)
        : count(in.big<std::uint16_t>()),
          weight(in.big<std::int16_t>()),
          sign(in.big<std::uint16_t>()),
          scale(in.big<std::uint16_t>()),
          groups(in.bytes(2 * count).data()) {}

    /// The group worth 10,000^power.
    unsigned group(int power) const {
        const int index = weight - power;
        return index >= 0 && index < count ? load_big_endian<std::uint16_t>(groups + 2 * index) : 0;
    }

    int count;
    int weight;
    std::uint16_t sign;
    int scale;
    const char* groups;
};

void put_header(int count, int weight, Sign sign, int scale, Bytes& out) {
    char* at = out.room(12);
    store(at, std::byteswap(8 + 2 * count));
    store(at + 4, std::byteswap(static_cast<std::uint16_t>(count)));
    store(at + 6, std::byteswap(static_cast<std::int16_t>(weight)));
    store(at + 8, std::byteswap(static_cast<std::uint16_t>(sign)));
    store(at + 10, std::byteswap(static_cast<std::uint16_t>(scale)));
    out.end_at(at + 12);
}

template <class Unsigned>
Unsigned magnitude_of(const Numeric& numeric, int scale) {
    Unsigned value = 0;
    for (int power = numeric.weight; power >= -(scale / 4); --power) {
        value = value * 10'000 + numeric.group(power);
    }
    const unsigned last = numeric.group(-(scale / 4) - 1);
    switch (scale % 4) {
    case 1: return value * 10 + last / 1000;
    case 2: return value * 100 + last / 100;
    case 3: return value * 1000 + last / 10;
    default: return value;
    }
}

template <class Unsigned>
void put_magnitude(Unsigned value, int scale, Sign sign, Bytes& out) {
    std::array<std::uint16_t, 12> groups;
    int count = 0;
    const auto take_partial = [&](unsigned divisor) {
        groups[count++] = static_cast<std::uint16_t>(value % divisor * (10'000 / divisor));
        value /= divisor;
    };
    switch (scale % 4) {
    case 1: take_partial(10); break;
    case 2: take_partial(100); break;
    case 3: take_partial(1000); break;
    default: break;
    }
    for (; value != 0; value /= 10'000)
        groups[count++] = static_cast<std::uint16_t>(value % 10'000);
    int lowest = 0;
    while (lowest < count && groups[lowest] == 0) ++lowest;
    put_header(count - lowest, lowest == count ? 0 : count - 1 - (scale + 3) / 4, sign, scale, out);
    while (count > lowest) out.put_big_endian(groups[--count]);
}

int floor_quarter(int power) {
    return power >> 2;
}

}  // namespace

Int128 decode_numeric(std::string_view field, int scale) {
    const Numeric numeric{WireReader(field)};
    if (numeric.sign >= not_a_number) return decimal_nan;
    const bool small = (numeric.weight + 1) * 4 + scale <= 18;
    const UInt128 value =
        small ? magnitude_of<std::uint64_t>(numeric, scale) : magnitude_of<UInt128>(numeric, scale);
    return static_cast<Int128>(numeric.sign == negative ? -value : value);
}

void decode_numeric_as_text(std::string_view field, Bytes& out) {
    const Numeric numeric{WireReader(field)};
    if (numeric.sign == not_a_number) return out.append("NaN");
    if (numeric.sign == negative || numeric.sign == minus_infinite) out.put('-');
    if (numeric.sign > not_a_number) return out.append("Infinity");
    const auto digit = [&](int power) {
        const unsigned group = numeric.group(floor_quarter(power));
        return static_cast<char>('0' +
                                 group / static_cast<unsigned>(powers_of_ten[power & 3]) % 10);
    };
    int power = std::max(numeric.weight * 4 + 3, 0);
    while (power > 0 && digit(power) == '0') --power;
    for (; power >= -numeric.scale; --power) {
        if (power == -1) out.put('.');
        out.put(digit(power));
    }
}

void encode_numeric(Int128 value, int scale, Bytes& out) {
    if (is_small_numeric(value))
        return out.end_at(
            store_small_numeric(out.room(20), static_cast<std::int64_t>(value), scale));
    if (value == decimal_nan) return put_header(0, 0, not_a_number, 0, out);
    const Sign sign = value < 0 ? negative : positive;
    const auto magnitude = static_cast<UInt128>(value < 0 ? -value : value);
    if (magnitude >> 64 == 0)
        return put_magnitude(static_cast<std::uint64_t>(magnitude), scale, sign, out);
    put_magnitude(magnitude, scale, sign, out);
}

void encode_numeric_from_text(std::string_view text, Bytes& out) {
    const auto digits = scan_number(text);
    if (!digits) {
        const Sign sign = text == "NaN"    ? not_a_number
                          : text[0] == '-' ? minus_infinite
                                           : plus_infinite;
        return put_header(0, 0, sign, 0, out);
    }
    if (digits->is_zero()) return put_header(0, 0, positive, digits->written_scale(), out);
    const int highest = floor_quarter(digits->highest());
    const int lowest = floor_quarter(digits->lowest());
    put_header(highest - lowest + 1, highest, digits->negative ? negative : positive,
               digits->written_scale(), out);
    for (int power = highest; power >= lowest; --power) {
        int group = 0;
        for (int place = 3; place >= 0; --place) group = group * 10 + digits->at(power * 4 + place);
        out.put_big_endian(static_cast<std::uint16_t>(group));
    }
}

}  // namespace rowhaul::postgres
