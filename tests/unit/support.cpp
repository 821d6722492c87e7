#include "support.hpp"

#include <gtest/gtest-spi.h>
#include <rapidcheck.h>

#include <cmath>

#include "data/convert.hpp"
#include "data/dynamic.hpp"

namespace rowhaul::test {
namespace {

std::uint64_t any_bits() {
    static const auto bits = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    return *bits;
}

}  // namespace

void for_all(void (*property)()) {
    const auto result = rc::detail::checkTestable([property] {
        testing::TestPartResultArray failures;
        {
            const testing::ScopedFakeTestPartResultReporter intercept(&failures);
            property();
        }
        if (failures.size() > 0) RC_FAIL(testing::PrintToString(failures.GetTestPartResult(0)));
    });
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

std::int64_t between(std::int64_t low, std::int64_t high) {
    const std::uint64_t bits = any_bits();
    if (bits % 32 < 2) return bits % 32 == 0 ? low : high;
    const std::uint64_t span = static_cast<std::uint64_t>(high) - low;
    const std::uint64_t offset = std::rotr(bits, 5);
    return static_cast<std::int64_t>(low + (span == UINT64_MAX ? offset : offset % (span + 1)));
}

std::int64_t any_integer() {
    return between(INT64_MIN, INT64_MAX) >> between(0, 63);
}

double any_double() {
    switch (between(0, 2)) {
    case 0: return static_cast<double>(any_integer());
    case 1: return static_cast<double>(between(-999'999, 999'999)) / std::pow(10, between(0, 6));
    default:
        const auto value = std::bit_cast<double>(any_bits());
        return std::isfinite(value) ? value : 0;
    }
}

std::string string_of(std::string_view alphabet, int least, int most) {
    std::string text(between(least, most), '\0');
    for (char& c : text) c = any_of(alphabet);
    return text;
}

std::string any_bytes(int most) {
    std::string bytes(between(0, most), '\0');
    for (char& byte : bytes) byte = static_cast<char>(between(0, 255));
    return bytes;
}

std::string sequence_of(const Strings& pieces, int most) {
    std::string text;
    for (auto count = between(0, most); count > 0; --count) text += any_of(pieces);
    return text;
}

std::string Decimal::text() const {
    std::string text = std::string(std::max(scale + 1 - std::ssize(digits), 0L), '0') + digits;
    if (scale > 0) text.insert(text.size() - scale, ".");
    return negative ? "-" + text : text;
}

__int128 Decimal::units() const {
    __int128 value = 0;
    for (const char digit : digits) value = value * 10 + (digit - '0');
    return negative ? -value : value;
}

Decimal any_decimal(int precision, int scale) {
    // Runs of zeros and of nines are where carries and groups go wrong.
    std::string digits = string_of(any_of(Strings{"0123456789", "0001", "9"}), 0, precision);
    digits.erase(0, digits.find_first_not_of('0'));
    return {!digits.empty() && coin(), digits, scale};
}

std::optional<std::string> canonical_number(const std::string& text) {
    char* end = nullptr;
    std::ignore = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0' || text.find_first_not_of("+-.0123456789eE") < text.size()) {
        return std::nullopt;
    }
    const auto mark = text.find_first_of("eE");
    long exponent = mark < text.size() ? std::stol(text.substr(mark + 1)) : 0;
    std::string digits = text.substr(0, mark);
    if (const auto point = digits.find('.'); point < digits.size()) {
        digits.erase(point, 1);
        exponent -= static_cast<long>(digits.size() - point);
    }
    digits.erase(0, digits.find_first_not_of("+-0"));
    if (digits.empty()) return "0";
    for (; digits.ends_with('0'); ++exponent) digits.pop_back();
    return (text[0] == '-' ? "-" : "") + digits + "e" + std::to_string(exponent);
}

std::string hex(std::string_view digits) {
    return from_hex(replace_all(digits, " ", "")).value();
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

Values values_of(const Type& type, const Strings& texts) {
    Values values(type);
    for (const std::string& text : texts) {
        if (text == "NULL") {
            values.push_null();
        } else if (const ValueError value_error = parser_for(type)(type, text, values)) {
            throw std::invalid_argument(text + ": " + value_error);
        }
    }
    return values;
}

Strings texts_of(const Type& type, const Values& values) {
    Strings texts;
    for (std::size_t row = 0; row < values.size(); ++row) {
        texts.push_back(values.is_null(row) ? "NULL" : text_form(type, values, row));
    }
    return texts;
}

Values dynamic_values(const Strings& literals) {
    Values values(0);
    for (const std::string& literal : literals) {
        if (literal == "NULL") {
            values.push_null();
        } else if (literal[0] == '\'') {
            Dynamic::push_bytes(values, Dynamic::text, literal.substr(1, literal.size() - 2));
        } else if (literal[0] == 'x') {
            Dynamic::push_bytes(values, Dynamic::blob, hex(literal.substr(2, literal.size() - 3)));
        } else if (const auto integer = to_integer(literal)) {
            Dynamic::push_number(values, Dynamic::integer, *integer);
        } else {
            Dynamic::push_number(values, Dynamic::real, std::strtod(literal.c_str(), nullptr));
        }
    }
    return values;
}

std::string converted(const Type& from, const Type& to, Values value) {
    std::vector<Refusal> refusals;
    const Conversion conversion =
        ColumnConverter(from, to, true)
            .convert(std::make_shared<Values>(std::move(value)), 0, refusals);
    return refusals.empty() ? texts_of(to, *conversion.values).at(0)
                            : "refused: "s + refusals[0].reason;
}

}  // namespace rowhaul::test
