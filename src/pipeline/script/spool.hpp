#pragma once

#include <cstdio>

#include "base/handle.hpp"
#include "pipeline/script/output_column.hpp"

namespace rowhaul::js {

/// Batches in a temporary file that has no name. Once they are written, any thread may read them.
class Spool {
public:
    /// The pieces of a batch's columns. One that the batch does not have has no values.
    struct Entry {
        std::size_t rows = 0;
        std::vector<Piece> pieces;
    };

    void write(const Entry& entry);
    /// The entry at `offset`, with only these columns. Moves the offset on; nothing at the end.
    std::optional<Entry> read(std::uint64_t& offset, std::span<const std::size_t> columns) const;

private:
    void fetch(std::uint64_t offset, std::size_t size, Bytes& out) const;

    Handle<std::FILE, std::fclose> file_;
    std::uint64_t size_ = 0;
    Bytes buffer_;
};

}  // namespace rowhaul::js
