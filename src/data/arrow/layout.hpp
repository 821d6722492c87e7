#pragma once

#include "data/type.hpp"

// How a type from `arrow_type` is laid out.

namespace rowhaul::bridge {

constexpr int widest_arrow_decimal = 76;

/// 8, 16, 32 or 64.
int bits_of(const Type& integer);
/// Its values travel as JSON arrays, and are lists in Arrow.
inline bool is_list(const Type& type) {
    return type.kind == Kind::json && type.element != nullptr;
}

}  // namespace rowhaul::bridge
