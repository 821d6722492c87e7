#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "data/batch.hpp"

// Rows of MySQL's binary protocol, which unlike its text protocol gives every bit of a FLOAT.

namespace rowhaul::mysql {

/// How the server sends a column.
struct Field {
    /// An enum_field_types.
    int type;
    bool is_unsigned = false;
};

class RowDecoder {
public:
    RowDecoder(std::vector<Type> types, std::span<const Field> fields);
    void decode(std::string_view packet, std::span<Values> out) const;

    /// Takes one value from the front of `rest`.
    using Decoder = void (*)(const Type& type, std::string_view& rest, Values& out);

private:
    std::vector<Type> types_;
    std::vector<Decoder> decoders_;
};

}  // namespace rowhaul::mysql
