#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "data/batch.hpp"

namespace rowhaul::js {

/// A value that a script gave, in its text form.
struct Scalar {
    /// Nothing for NULL. A whole number is an integer, or a decimal if it needs more than 64 bits.
    std::optional<Kind> kind;
    std::string text;
    /// QuickJS held it as a double, as it does a real that it was handed.
    bool floating = false;
};

/// A set of kinds.
using Kinds = std::uint32_t;

template <class... Each>
constexpr Kinds kinds_of(Each... kinds) {
    return ((Kinds{1} << std::to_underlying(kinds)) | ...);
}

/// What a script has been given of a column.
struct Handed {
    /// For Kind::dynamic.
    Kinds kinds = 0;
    /// Hashes of values that look like others in JavaScript: instants, padded text,
    /// and of Kind::dynamic, whole reals and text that is not UTF-8.
    std::unordered_set<std::uint64_t> lookalikes;

    void note(std::string_view value) { lookalikes.insert(hash_of(value)); }
    bool has(std::string_view value) const {
        return !lookalikes.empty() && lookalikes.contains(hash_of(value));
    }
};

/// The column is dynamic, and stores decimals as numbers.
inline bool has_decimals_as_numbers(const Type& type) {
    return type.element->kind == Kind::decimal && type.element->precision > 0 &&
           !lower(type.native).contains("text");
}

}  // namespace rowhaul::js
