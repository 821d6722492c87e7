#pragma once

#include <string_view>

#include "base/bytes.hpp"
#include "base/units.hpp"

// A value of many megabytes is handled in pieces, so that memory holds it at most twice.

namespace rowhaul {

constexpr std::size_t large_value_bytes = 8 * mebibyte;

/// Calls `take` with each piece, and `between` before each but the first.
template <class Take, class Between>
void in_pieces(std::string_view value, Take take, Between between) {
    constexpr std::size_t piece = mebibyte;
    for (; value.size() > piece; value.remove_prefix(piece), between())
        take(value.substr(0, piece));
    take(value);
}

/// Gives the memory back to the system. Its contents are then undefined.
void discard_pages(std::string_view bytes);
/// Appends bytes that are needed no more, and discards them as it goes.
void move_bytes(std::string_view bytes, Bytes& out);

}  // namespace rowhaul
