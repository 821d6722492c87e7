#pragma once

#include <string_view>

#include "values/decimal.hpp"

// The binary form of numeric: a count, a weight, a sign and a scale, then digits of base 10,000.

namespace rowhaul::postgres {

/// The value times 10^scale. It must fit 38 digits at that scale.
Int128 decode_numeric(std::string_view field, int scale);
void decode_numeric_as_text(std::string_view field, Bytes& out);
/// These two write the field's length first.
void encode_numeric(Int128 value, int scale, Bytes& out);
void encode_numeric_from_text(std::string_view text, Bytes& out);

}  // namespace rowhaul::postgres
