#include "data/codecs/decimal.hpp"

#include <charconv>
#include <cmath>

#include "data/codecs/eight_digits.hpp"

namespace rowhaul {
namespace {

constexpr auto npos = std::string_view::npos;
/// Past any database's limit, and small enough that sums of positions fit an int.
constexpr std::int64_t most_digits = 1'000'000;

std::string_view take_digits(std::string_view& text) {
    const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
    text.remove_prefix(digits.size());
    return digits;
}

bool take_sign(std::string_view& text) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    return negative;
}

}  // namespace

bool Digits::is_zero() const {
    return whole.find_first_not_of('0') == npos && fraction.find_first_not_of('0') == npos;
}

int Digits::highest() const {
    if (const auto first = whole.find_first_not_of('0'); first != npos) {
        return exponent + static_cast<int>(whole.size() - 1 - first);
    }
    return exponent - 1 - static_cast<int>(fraction.find_first_not_of('0'));
}

int Digits::lowest() const {
    if (const auto last = fraction.find_last_not_of('0'); last != npos) {
        return exponent - 1 - static_cast<int>(last);
    }
    return exponent + static_cast<int>(whole.size() - 1 - whole.find_last_not_of('0'));
}

bool Digits::fits(int precision, int scale) const {
    return is_zero() || (highest() < precision - scale && lowest() >= -scale);
}

bool Digits::equals(const Digits& other) const {
    if (is_zero() || other.is_zero()) return is_zero() == other.is_zero();
    const int high = highest();
    const int low = lowest();
    if (negative != other.negative || high != other.highest() || low != other.lowest())
        return false;
    for (int power = low; power <= high; ++power) {
        if (at(power) != other.at(power)) return false;
    }
    return true;
}

std::optional<Digits> scan_number(std::string_view text) {
    if (std::ssize(text) > most_digits) return std::nullopt;
    Digits digits;
    digits.negative = take_sign(text);
    digits.whole = take_digits(text);
    if (text.starts_with('.')) {
        text.remove_prefix(1);
        digits.fraction = take_digits(text);
    }
    if (digits.whole.empty() && digits.fraction.empty()) return std::nullopt;
    if (text.empty()) return digits;
    if ((text[0] | 32) != 'e') return std::nullopt;
    text.remove_prefix(1);
    const bool negative = take_sign(text);
    const auto exponent = to_integer(take_digits(text));
    if (!exponent || *exponent > most_digits || !text.empty()) return std::nullopt;
    digits.exponent = static_cast<int>(negative ? -*exponent : *exponent);
    return digits;
}

Int128 pack(const Digits& digits, int scale) {
    Int128 value = 0;
    if (digits.exponent == 0 && std::ssize(digits.fraction) == scale &&
        digits.whole.size() + digits.fraction.size() <= 18) {
        std::int64_t small = 0;
        for (const char digit : digits.whole) small = small * 10 + (digit - '0');
        for (const char digit : digits.fraction) small = small * 10 + (digit - '0');
        value = small;
    } else if (!digits.is_zero()) {
        for (int power = digits.highest(); power >= -scale; --power) {
            value = value * 10 + digits.at(power);
        }
    }
    return digits.negative ? -value : value;
}

void format_plain(const Digits& digits, int scale, Bytes& out) {
    if (digits.negative && !digits.is_zero()) out.put('-');
    for (int power = std::max(digits.whole_digits() - 1, 0); power >= -scale; --power) {
        if (power == -1) out.put('.');
        out.put(static_cast<char>('0' + digits.at(power)));
    }
}

void format_decimal(Int128 value, int scale, Bytes& out) {
    if (value == decimal_nan) return out.append("NaN");
    if (const auto size = static_cast<UInt128>(value < 0 ? -value : value);
        size < eight_digits_limit && scale > 0 && scale < 8) {
        char* place = out.room(24);
        *place = '-';
        place += value < 0 ? 1 : 0;
        const std::uint64_t digits = spread_digits(static_cast<std::uint64_t>(size));
        const int zeros = std::min(leading_zero_digits(digits), 7 - scale);
        store(place, (digits | ascii_zeros) >> 8 * zeros);
        place += 8 - zeros - scale;
        *place++ = '.';
        store(place, (digits | ascii_zeros) >> 8 * (8 - scale));
        return out.end_at(place + scale);
    }
    char buffer[packed_decimal_digits + 4];
    char* const end = std::end(buffer);
    char* at = end;
    const auto write = [&](auto rest) {
        for (int place = 0; rest != 0 || place <= scale; ++place, rest /= 10) {
            if (place == scale && scale > 0) *--at = '.';
            *--at = static_cast<char>('0' + rest % 10);
        }
    };
    // Dividing 128 bits is a library call, so most values avoid it.
    if (const auto magnitude = static_cast<UInt128>(value < 0 ? -value : value); magnitude >> 64) {
        write(magnitude);
    } else {
        write(static_cast<std::uint64_t>(magnitude));
    }
    if (value < 0) *--at = '-';
    out.append({at, end});
}

}  // namespace rowhaul
