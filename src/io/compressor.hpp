#pragma once

#include "api/format.hpp"
#include "io/compression.hpp"

namespace rowhaul {

/// Passes bytes on as one gzip member or zstd frame, or as they are.
class Compressor {
public:
    virtual ~Compressor() = default;
    virtual void write(std::string_view bytes) = 0;
    virtual void finish() = 0;
};

/// The least is for bytes that are only on their way.
enum class Effort { usual, least };

std::unique_ptr<Compressor> open_compressor(Compression compression, ByteSink sink,
                                            Effort effort = Effort::usual);

}  // namespace rowhaul
