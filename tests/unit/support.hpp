#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "data/batch.hpp"
#include "rowhaul/error.hpp"

// RapidCheck's headers are slow to compile, so only support.cpp sees them. A property draws its
// inputs from the functions below and asserts with GoogleTest's macros.

#define PROPERTY(suite, name)                      \
    void suite##_##name();                         \
    TEST(suite, name) {                            \
        ::rowhaul::test::for_all(&suite##_##name); \
    }                                              \
    void suite##_##name()

namespace rowhaul::test {

using namespace std::string_literals;

/// Runs the property on many inputs, and shrinks the first on which an assertion fails.
void for_all(void (*property)());

/// Both ends are included, and come up more often than the rest.
std::int64_t between(std::int64_t low, std::int64_t high);
/// As likely to be of one magnitude as of another.
std::int64_t any_integer();
/// Finite: any bits, a short decimal or a whole number.
double any_double();
std::string string_of(std::string_view alphabet, int least, int most);
std::string any_bytes(int most);
/// From none to `most` pieces, end to end.
std::string sequence_of(const Strings& pieces, int most);

inline bool coin() {
    return between(0, 1) == 1;
}

template <class Items>
auto any_of(const Items& items) {
    return items[between(0, std::ssize(items) - 1)];
}

/// A decimal as its digits, and the same number in the other forms that tests need.
struct Decimal {
    bool negative;
    /// Without leading zeros.
    std::string digits;
    int scale;

    std::string text() const;
    __int128 units() const;
};

Decimal any_decimal(int precision, int scale);
/// "-0012.50" and "-1.25e1" are both "-125e-1". Nothing if it is not a number.
std::optional<std::string> canonical_number(const std::string& text);

/// Bytes from hexadecimal digits, with spaces anywhere between them.
std::string hex(std::string_view digits);
/// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// From text forms; "NULL" is NULL.
Values values_of(const Type& type, const Strings& texts);
Strings texts_of(const Type& type, const Values& values);
/// From SQL literals: 1, 1.5, 'text', x'00' and NULL.
Values dynamic_values(const Strings& literals);

/// The text form of the converted value, "NULL", or "refused: " and the reason.
std::string converted(const Type& from, const Type& to, Values value);

inline bool is_refusal(std::string_view outcome) {
    return outcome.starts_with("refused: ");
}

}  // namespace rowhaul::test
