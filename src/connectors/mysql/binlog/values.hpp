#pragma once

#include "data/batch.hpp"
#include "io/wire.hpp"

// Values as the binary log holds them: nearly as they are stored.

namespace rowhaul::mysql {

/// How a table map says that a column is laid out.
struct CellFormat {
    /// An enum_field_types.
    int type = 0;
    /// The bytes of the value or, if `counted`, of the length before it.
    std::size_t size = 0;
    bool counted = false;
    int precision = 0;
    int scale = 0;

    std::string_view take(WireReader& in) const {
        return in.bytes(counted ? in.little(size) : size);
    }
};

/// Nothing for a type whose size is not known.
std::optional<CellFormat> read_cell_format(int type, WireReader& metadata);

using CellDecoder = void (*)(const Type& type, const CellFormat& format, std::string_view cell,
                             Values& out);

/// Null if the cell cannot be a value of the type. Text stays in its character set. So does a
/// Kind::other in its bytes, and a type with unsure labels becomes its number, in eight bytes.
CellDecoder cell_decoder_for(const Type& type, const CellFormat& format);
/// The text of an ENUM or SET.
std::string labels_of(const Type& type, std::uint64_t number);

void format_stored_decimal(std::string_view cell, int precision, int scale, Bytes& out);

}  // namespace rowhaul::mysql
