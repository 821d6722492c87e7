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

std::unique_ptr<Compressor> open_compressor(Compression compression, ByteSink sink);

}  // namespace rowhaul
