#pragma once

#include <array>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.hpp"

namespace rowhaul {

/// Bytes that are tested at once.
using Lanes = unsigned char __attribute__((vector_size(16)));

/// One bit for each lane: its highest.
[[gnu::always_inline]] inline std::uint64_t high_bits(Lanes lanes) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(lanes)));
#else
    const auto gather = [](std::uint64_t word) {
        return (word & 0x8080808080808080) * 0x0002040810204081 >> 56;
    };
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2> >(lanes);
    return gather(low) | gather(high) << 8;
#endif
}

/// One bit for each of the 16 bytes from `at` on that `test` marks.
template <class Test>
[[gnu::always_inline]] inline std::uint64_t marks_of(const char* at, Test test) {
    return high_bits(std::bit_cast<Lanes>(test(load<Lanes>(at))));
}

}  // namespace rowhaul
