#pragma once

#include "connectors/duckdb/library.hpp"
#include "data/batch.hpp"

// Values in DuckDB's memory, each in the type of its `carrier_of`.

namespace rowhaul::duckdb {

/// One column of a chunk.
class Vector {
public:
    Vector(CChunk* chunk, Count column);

    bool is_null(std::size_t row) const {
        return validity_ != nullptr && (validity_[row / 64] >> row % 64 & 1) == 0;
    }
    template <class T>
    T at(std::size_t row) const {
        return load<T>(data_ + row * sizeof(T));
    }
    std::string_view bytes(std::size_t row) const {
        const char* const string = data_ + row * sizeof(CString);
        const std::size_t length = load<std::uint32_t>(string);
        return {length <= CString::inlined ? string + 4 : load<const char*>(string + 8), length};
    }

    /// Appends `count` rows from `first` on.
    void read(const Type& type, std::size_t first, std::size_t count, Values& out) const;
    /// The chunk must not outlive the values.
    void fill(const Type& type, const Values& values, std::size_t first, std::size_t count);

private:
    CVector* vector_;
    char* data_;
    std::uint64_t* validity_;
};

/// The type in which values of another cross, in both directions.
struct Carrier {
    TypeId id;
    std::string sql;
    int digits = 0;
};

Carrier carrier_of(const Type& type);

}  // namespace rowhaul::duckdb
