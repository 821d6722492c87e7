#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "data/batch.hpp"

namespace rowhaul {

struct Dynamic;

/// What a column holds in fact, for when its declared type cannot tell.
class Profile {
public:
    void add(const Type& type, const Values& values);
    void merge(const Profile& other);
    /// For a file, and back.
    using Numbers = std::array<std::int64_t, 11>;
    Numbers numbers() const;
    static Profile of(const Numbers& numbers);

    /// The tightest type that holds all that was seen.
    Type narrowed(const Type& declared) const;
    bool has_zero_dates() const { return saw(zero_dates); }
    bool has_nulls() const { return saw(nulls); }

private:
    enum Finding : unsigned {
        integers = 1 << 0,
        reals = 1 << 1,
        texts = 1 << 2,
        blobs = 1 << 3,
        /// A value that the declared type does not describe.
        strays = 1 << 4,
        nans = 1 << 5,
        infinities = 1 << 6,
        zero_dates = 1 << 7,
        times_of_day = 1 << 8,
        zoned = 1 << 9,
        zoneless = 1 << 10,
        other_zones = 1 << 11,
        nulls = 1 << 12,
    };

    bool saw(unsigned any_of) const { return (findings_ & any_of) != 0; }
    void add_value(const Type& type, const Values& values, std::size_t row);
    void add_integer(std::int64_t value);
    void add_decimal(std::string_view text);
    void add_json(std::string_view text);
    void add_calendar(const Type& declared, std::string_view text);
    void add_text(const Type& declared, std::string_view text);
    bool is_usual(const Type& declared, Dynamic value) const;
    void add_dynamics(const Type& declared, const Values& values);
    /// Any but an integer.
    void add_dynamic(const Type& declared, std::string_view stored);
    void widen(const JsonTraits& json);
    Type narrowed_number(const Type& declared) const;
    Type narrowed_dynamic(const Type& declared) const;

    unsigned findings_ = 0;
    std::int64_t min_ = std::numeric_limits<std::int64_t>::max();
    std::int64_t max_ = std::numeric_limits<std::int64_t>::min();
    int whole_digits_ = 0;
    int scale_ = 0;
    /// The longest text, in characters, and the longest text or blob, in bytes.
    std::int64_t length_ = 0;
    std::int64_t bytes_ = 0;
    JsonTraits json_{0, false, false, false};
};

}  // namespace rowhaul
