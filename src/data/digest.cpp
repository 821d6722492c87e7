#include "data/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/vectorised.hpp"

namespace rowhaul {
namespace {

/// Each step is one-to-one in the state and in the value, so a single changed value always shows.
[[gnu::always_inline]] inline std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
    state = (state ^ value) * 0x9E3779B97F4A7C15;
    state = (state ^ state >> 32) * 0xD6E8FEB86659FD93;
    return state ^ state >> 29;
}

/// Values of 4, 8 or 16 bytes.
ROWHAUL_VECTORISED void mix_words(const char* __restrict words, std::size_t width,
                                  std::uint64_t* __restrict states, std::size_t rows) {
    if (width == 4) {
        for (std::size_t row = 0; row < rows; ++row)
            states[row] = mix(states[row], load<std::uint32_t>(words + row * 4));
    } else if (width == 8) {
        for (std::size_t row = 0; row < rows; ++row)
            states[row] = mix(states[row], load<std::uint64_t>(words + row * 8));
    } else {
        for (std::size_t row = 0; row < rows; ++row) {
            states[row] = mix(mix(states[row], load<std::uint64_t>(words + row * 16 + 8)),
                              load<std::uint64_t>(words + row * 16));
        }
    }
}

}  // namespace

std::vector<std::uint64_t> row_hashes(const Batch& batch) {
    std::vector<std::uint64_t> states(batch.rows, 0x2545F4914F6CDD1D);
    std::vector<std::uint64_t> words(batch.rows);
    for (const auto& column : batch.columns) {
        if (column->width() > 1) {
            mix_words(column->contents().data(), column->width(), states.data(), batch.rows);
        } else {
            for (std::size_t row = 0; row < batch.rows; ++row) {
                const auto bytes = column->raw(row);
                words[row] = column->width() == 1 ? column->at<std::uint8_t>(row)
                                                  : XXH3_64bits(bytes.data(), bytes.size());
            }
            mix_words(reinterpret_cast<const char*>(words.data()), 8, states.data(), batch.rows);
        }
        if (!column->has_nulls()) continue;
        for (std::size_t row = 0; row < batch.rows; ++row) {
            if (column->is_null(row)) states[row] = mix(states[row], 0xA0761D6478BD642F);
        }
    }
    return states;
}

void Digest::add(const Batch& batch) {
    for (const std::uint64_t state : row_hashes(batch)) hash += state;
    rows += batch.rows;
}

}  // namespace rowhaul
