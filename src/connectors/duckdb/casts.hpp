#pragma once

#include "connectors/duckdb/types.hpp"
#include "data/text_form.hpp"

// Text that DuckDB casts to a column's type. Its casts round without a word, so all is checked
// first.

namespace rowhaul::duckdb {

/// For a type of Kind::other.
ValueError check_castable(const Type& type, std::string_view text);
/// Rewrites valid JSON with each leaf as a string that casts exactly.
ValueError nested_text(const Shape& shape, std::string_view json, Bytes& out);
/// Turns what `nested_text` wrote into the type.
std::string nested_cast(const std::string& native, const std::string& value);

}  // namespace rowhaul::duckdb
