#pragma once

#include <string_view>

#include "data/batch.hpp"

namespace rowhaul::sqlite {

/// A value in one of SQLite's storage classes.
struct Stored {
    enum Class { null, integer, real, text, blob, refused };
    Class type = null;
    union {
        std::int64_t as_integer = 0;
        double as_real;
    };
    /// For a refused value, the reason.
    std::string_view bytes;
};

/// Refuses a value that the column's affinity would change. Text may lie in `scratch`.
using Storer = Stored (*)(const Type& type, const Values& values, std::size_t row, Bytes& scratch);

Storer storer_for(const Type& type);

}  // namespace rowhaul::sqlite
