#include "io/compressor.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/fail.hpp"
#include "base/handle.hpp"
#include "base/units.hpp"

namespace rowhaul {
namespace {

constexpr std::size_t block_bytes = 256 * kibibyte;

class Uncompressed : public Compressor {
public:
    explicit Uncompressed(ByteSink sink) : sink_(std::move(sink)) {}
    void write(std::string_view bytes) override { sink_(bytes); }
    void finish() override {}

private:
    ByteSink sink_;
};

class Gzip : public Compressor {
public:
    explicit Gzip(ByteSink sink) : sink_(std::move(sink)) {
        // The usual level 6 would make compressing the slowest step by far.
        constexpr int level = 2;
        constexpr int window_with_gzip_header = MAX_WBITS + 16;
        if (deflateInit2(&stream_, level, Z_DEFLATED, window_with_gzip_header, 8,
                         Z_DEFAULT_STRATEGY) != Z_OK)
            throw std::bad_alloc();
    }
    Gzip(const Gzip&) = delete;
    ~Gzip() override { deflateEnd(&stream_); }

    void write(std::string_view bytes) override {
        // zlib counts in 32 bits.
        for (std::size_t at = 0; at < bytes.size(); at += block_bytes)
            run(bytes.substr(at, block_bytes), Z_NO_FLUSH);
    }
    void finish() override { run({}, Z_FINISH); }

private:
    void run(std::string_view bytes, int flush) {
        stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream_.avail_in = static_cast<uInt>(bytes.size());
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
            stream_.avail_out = block_bytes;
            if (deflate(&stream_, flush) == Z_STREAM_ERROR) fail("gzip failed");
            sink_({block_.data(), block_bytes - stream_.avail_out});
        } while (stream_.avail_out == 0);
    }

    ByteSink sink_;
    z_stream stream_{};
    std::vector<char> block_ = std::vector<char>(block_bytes);
};

class Zstd : public Compressor {
public:
    Zstd(ByteSink sink, Effort effort) : sink_(std::move(sink)), context_(ZSTD_createCCtx()) {
        if (!context_) throw std::bad_alloc();
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
        if (effort == Effort::least)
            ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
    }

    void write(std::string_view bytes) override {
        ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
        while (in.pos < in.size) step(in, ZSTD_e_continue);
    }
    void finish() override {
        ZSTD_inBuffer none{};
        while (step(none, ZSTD_e_end) > 0) {
        }
    }

private:
    /// Returns how much is still to come out.
    std::size_t step(ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
        ZSTD_outBuffer out{block_.data(), block_bytes, 0};
        const std::size_t left = ZSTD_compressStream2(context_.get(), &out, &in, directive);
        if (ZSTD_isError(left) != 0) fail("zstd failed: {}", ZSTD_getErrorName(left));
        sink_({block_.data(), out.pos});
        return left;
    }

    ByteSink sink_;
    Handle<ZSTD_CCtx, ZSTD_freeCCtx> context_;
    std::vector<char> block_ = std::vector<char>(block_bytes);
};

}  // namespace

std::unique_ptr<Compressor> open_compressor(Compression compression, ByteSink sink, Effort effort) {
    if (compression == Compression::gzip) return std::make_unique<Gzip>(std::move(sink));
    if (compression == Compression::zstd) return std::make_unique<Zstd>(std::move(sink), effort);
    return std::make_unique<Uncompressed>(std::move(sink));
}

}  // namespace rowhaul
