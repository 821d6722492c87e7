#pragma once

#include <memory>

#include "base/module.hpp"
#include "connectors/duckdb/api.hpp"

namespace rowhaul::duckdb {

/// Loads the library on first use.
inline const Api& api() {
    static const Api& loaded = *reinterpret_cast<const Api* (*)()>(
        load_module("librowhaul_duckdb.so", "rowhaul_duckdb_module_1", "DuckDB needs"))();
    return loaded;
}

template <auto destroy>
struct Destroyer {
    void operator()(auto* handle) const { (api().*destroy)(&handle); }
};

template <class T, auto destroy>
using Owned = std::unique_ptr<T, Destroyer<destroy>>;

using OwnedDatabase = Owned<CDatabase, &Api::close>;
using OwnedConnection = Owned<CConnection, &Api::disconnect>;
using OwnedChunk = Owned<CChunk, &Api::destroy_data_chunk>;
using OwnedType = Owned<CType, &Api::destroy_logical_type>;

}  // namespace rowhaul::duckdb
