#pragma once

#include <span>
#include <string_view>

#include "data/batch.hpp"

// PostgreSQL's binary form of values and rows. Nothing here knows a socket.

namespace rowhaul::postgres {

using Decoder = void (*)(const Type& type, std::string_view field, Values& out);
/// Writes the field's length, then its bytes.
using Encoder = void (*)(const Type& type, const Values& values, std::size_t row, Bytes& out);

/// Refuses one that the server would.
void put_length(std::size_t length, Bytes& out);
Decoder decoder_for(const Type& type);
Encoder encoder_for(const Type& type);

/// Decodes the fields of a row of binary COPY, which follow its field count.
class RowDecoder {
public:
    explicit RowDecoder(std::vector<Type> types);
    /// With `consumes`, it may spoil `fields`.
    void decode(std::string_view fields, std::span<Values> out, bool consumes = false) const;

private:
    std::vector<Type> types_;
    std::vector<Decoder> decoders_;
};

}  // namespace rowhaul::postgres
