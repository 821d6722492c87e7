#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.hpp"

// Searches that test many bytes at once. They read up to `scan_padding` bytes past what they find.

namespace rowhaul::files {

constexpr std::size_t scan_padding = 128;

using Lanes = unsigned char __attribute__((vector_size(16)));

/// The first byte that `test` marks, which must include a line feed. It tests 16 at once.
template <class Test>
[[gnu::always_inline]] inline const char* find_first(const char* at, Test test) {
    for (;; at += sizeof(Lanes)) {
        const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(test(load<Lanes>(at)));
        if ((low | high) == 0) continue;
        return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
    }
}

/// The next CR or LF, or this byte.
[[gnu::always_inline]] inline const char* find_break_or(const char* at, unsigned char byte) {
    return find_first(
        at, [byte](Lanes bytes) { return (bytes == byte) | (bytes == '\n') | (bytes == '\r'); });
}

/// One bit for each lane: its highest.
[[gnu::always_inline]] inline std::uint64_t high_bits(Lanes lanes) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(lanes)));
#else
    const auto gather = [](std::uint64_t word) {
        return (word & 0x8080808080808080) * 0x0002040810204081 >> 56;
    };
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(lanes);
    return gather(low) | gather(high) << 8;
#endif
}

/// Gives the delimiters, CRs and LFs in turn. It marks those of 64 bytes at a time, so that finding
/// one does not have to wait for the one before.
class FieldEnds {
public:
    [[gnu::always_inline]] FieldEnds(const char* start, unsigned char delimiter)
        : block_(start), delimiter_(delimiter) {
        mark();
    }

    [[gnu::always_inline]] const char* next() {
        while (marks_ == 0) next_block();
        const char* const found = block_ + std::countr_zero(marks_);
        marks_ &= marks_ - 1;
        return found;
    }
    /// Passes over those up to and at `at`.
    [[gnu::always_inline]] void skip_past(const char* at) {
        while (at - block_ >= block_bytes) next_block();
        marks_ &= ~std::uint64_t{1} << (at - block_);
    }
    /// False if all of the text so far is ASCII.
    bool may_have_seen_others() const { return high_bits(seen_) != 0; }

private:
    static constexpr int block_bytes = 64;

    [[gnu::always_inline]] void next_block() {
        block_ += block_bytes;
        mark();
    }
    [[gnu::always_inline]] void mark() {
        marks_ = 0;
#pragma GCC unroll 4
        for (int i = 0; i < block_bytes; i += sizeof(Lanes)) {
            const auto bytes = load<Lanes>(block_ + i);
            const auto ends = (bytes == delimiter_) | (bytes == '\n') | (bytes == '\r');
            marks_ |= high_bits(std::bit_cast<Lanes>(ends)) << i;
            seen_ |= bytes;
        }
    }

    const char* block_;
    unsigned char delimiter_;
    std::uint64_t marks_ = 0;
    Lanes seen_{};
};

}  // namespace rowhaul::files
