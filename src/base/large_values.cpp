#include "base/large_values.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <memory>

namespace rowhaul {

void discard_pages(std::string_view bytes) {
    static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* start = const_cast<char*>(bytes.data());
    std::size_t size = bytes.size();
    if (std::align(page, page, start, size) != nullptr)
        madvise(start, size / page * page, MADV_DONTNEED);
}

void move_bytes(std::string_view bytes, Bytes& out) {
    out.room(bytes.size());
    const auto move = [&](std::string_view piece) {
        out.append(piece);
        discard_pages(piece);
    };
    in_pieces(bytes, move, [] {});
}

}  // namespace rowhaul
