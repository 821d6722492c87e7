#include "pipeline/script/spool.hpp"

#include <unistd.h>

#include "base/fail.hpp"
#include "base/temporary_file.hpp"
#include "data/codecs/decimal.hpp"

// An entry is its numbers of rows and of columns, where each column ends, and the columns.

namespace rowhaul::js {
namespace {

using Size = std::uint64_t;

struct PieceHeader {
    Size width;
    bool as_text;
    bool has_nulls;
};

[[noreturn]] void fail_in_file() {
    fail(ErrorKind::exhausted,
         "the temporary file for the transform's rows: {}; set TMPDIR to a folder with room",
         std::generic_category().message(errno));
}

void encode(const Piece& piece, Bytes& out) {
    const Values& values = *piece.values;
    out.put(PieceHeader{values.width(), piece.as_text, values.has_nulls()});
    for (std::size_t row = 0; values.has_nulls() && row < values.size(); ++row)
        out.put(values.is_null(row));
    for (std::size_t row = 0; values.width() == 0 && row < values.size(); ++row)
        out.put(static_cast<std::uint32_t>(values.bytes(row).size()));
    out.append(values.contents());
}

template <class T>
void decode_fixed(const char* nulls, const char* data, std::size_t rows, Values& out) {
    for (std::size_t row = 0; row < rows; ++row)
        (nulls != nullptr && nulls[row] != 0) ? out.push_null()
                                              : out.push(load<T>(data + row * sizeof(T)));
}

Piece decode(std::string_view bytes, std::size_t rows) {
    const auto header = load<PieceHeader>(bytes.data());
    const char* nulls = header.has_nulls ? bytes.data() + sizeof header : nullptr;
    const char* data = bytes.data() + sizeof header + (header.has_nulls ? rows : 0);
    auto values = std::make_shared<Values>(header.width);
    values->reserve(rows, bytes.size());
    switch (header.width) {
    case 1: decode_fixed<std::uint8_t>(nulls, data, rows, *values); break;
    case 4: decode_fixed<std::uint32_t>(nulls, data, rows, *values); break;
    case 8: decode_fixed<std::uint64_t>(nulls, data, rows, *values); break;
    case 16: decode_fixed<UInt128>(nulls, data, rows, *values); break;
    default:
        const char* next = data + rows * sizeof(std::uint32_t);
        for (std::size_t row = 0; row < rows; ++row) {
            const auto size = load<std::uint32_t>(data + row * sizeof(std::uint32_t));
            (nulls != nullptr && nulls[row] != 0) ? values->push_null()
                                                  : values->push_bytes({next, size});
            next += size;
        }
    }
    return {header.as_text, std::move(values)};
}

}  // namespace

void Spool::write(const Entry& entry) {
    if (!file_) file_.reset(open_nameless_file());
    if (!file_) fail_in_file();
    buffer_.clear();
    buffer_.put(Size{entry.rows});
    buffer_.put(Size{entry.pieces.size()});
    buffer_.fill(entry.pieces.size() * sizeof(Size), 0);
    for (std::size_t column = 0; column < entry.pieces.size(); ++column) {
        if (entry.pieces[column].values) encode(entry.pieces[column], buffer_);
        store(buffer_.data() + (2 + column) * sizeof(Size), Size{buffer_.size()});
    }
    if (std::fwrite(buffer_.data(), buffer_.size(), 1, file_.get()) != 1 ||
        std::fflush(file_.get()) != 0)
        fail_in_file();
    size_ += buffer_.size();
}

void Spool::fetch(std::uint64_t offset, std::size_t size, Bytes& out) const {
    out.clear();
    while (out.size() < size) {
        char* at = out.room(size - out.size());
        const auto got = pread(fileno(file_.get()), at, size - out.size(),
                               static_cast<off_t>(offset + out.size()));
        if (got <= 0) fail_in_file();
        out.end_at(at + got);
    }
}

std::optional<Spool::Entry> Spool::read(std::uint64_t& offset,
                                        std::span<const std::size_t> columns) const {
    if (offset == size_) return std::nullopt;
    Bytes bytes;
    fetch(offset, 2 * sizeof(Size), bytes);
    Entry entry{.rows = load<Size>(bytes.data())};
    const auto count = load<Size>(bytes.data() + sizeof(Size));
    fetch(offset + 2 * sizeof(Size), count * sizeof(Size), bytes);
    std::vector<Size> bounds{(2 + count) * sizeof(Size)};
    for (Size i = 0; i < count; ++i) bounds.push_back(load<Size>(bytes.data() + i * sizeof(Size)));
    for (const std::size_t column : columns) {
        Piece& piece = entry.pieces.emplace_back();
        if (column >= count || bounds[column] == bounds[column + 1]) continue;
        fetch(offset + bounds[column], bounds[column + 1] - bounds[column], bytes);
        piece = decode(bytes.view(), entry.rows);
    }
    offset += bounds.back();
    return entry;
}

}  // namespace rowhaul::js
