#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/lanes.hpp"

// Searches that test many bytes at once. They read up to `scan_padding` bytes past what they find.

namespace rowhaul::files {

constexpr std::size_t scan_padding = 128;

/// The first byte that `test` marks, which must include a line feed. It tests 16 at once.
template <class Test>
[[gnu::always_inline]] inline const char* find_first(const char* at, Test test) {
    for (;; at += sizeof(Lanes)) {
        if (const std::uint64_t marks = marks_of(at, test); marks != 0)
            return at + std::countr_zero(marks);
    }
}

/// The next CR or LF, or this byte.
[[gnu::always_inline]] inline const char* find_break_or(const char* at, unsigned char byte) {
    return find_first(
        at, [byte](Lanes bytes) { return (bytes == byte) | (bytes == '\n') | (bytes == '\r'); });
}

/// One bit for each of the 64 bytes from `at` on that `test` marks.
template <class Test>
[[gnu::always_inline]] inline std::uint64_t block_marks(const char* at, Test test) {
    return marks_of(at, test) | marks_of(at + 16, test) << 16 | marks_of(at + 32, test) << 32 |
           marks_of(at + 48, test) << 48;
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
