#pragma once

#include <cstdint>

// The part of DuckDB's C interface that is used. Its conda package has no header.

namespace rowhaul::duckdb {

using Count = std::uint64_t;
enum class State { success, error };
enum class TypeId {
    invalid = 0,
    boolean = 1,
    bigint = 5,
    float32 = 10,
    float64 = 11,
    timestamp = 12,
    date = 13,
    time = 14,
    hugeint = 16,
    varchar = 17,
    blob = 18,
    decimal = 19,
    instant = 31,
    uhugeint = 32,
    bignum = 35
};

// Handles.
struct CConfig;
struct CDatabase;
struct CConnection;
struct CStatement;
struct CChunk;
struct CVector;
struct CType;
struct CValue;
struct CFunction;
struct CCall;

struct CResult {
    void* reserved[5];
    void* internal;
};

/// Up to 12 bytes are held in place. A longer one has its first 4 there, and then a pointer.
struct CString {
    static constexpr std::size_t inlined = 12;
    std::uint32_t length;
    char start[inlined];
};

/// The most rows of a chunk.
constexpr Count chunk_rows = 2048;

#define ROWHAUL_DUCKDB_FUNCTIONS(X)                                               \
    X(State, create_config, (CConfig**))                                          \
    X(State, set_config, (CConfig*, const char*, const char*))                    \
    X(void, destroy_config, (CConfig**))                                          \
    X(State, open_ext, (const char*, CDatabase**, CConfig*, char**))              \
    X(void, close, (CDatabase**))                                                 \
    X(void, free, (void*))                                                        \
    X(State, connect, (CDatabase*, CConnection**))                                \
    X(void, interrupt, (CConnection*))                                            \
    X(void, disconnect, (CConnection**))                                          \
    X(State, query, (CConnection*, const char*, CResult*))                        \
    X(State, prepare, (CConnection*, const char*, CStatement**))                  \
    X(const char*, prepare_error, (CStatement*))                                  \
    X(TypeId, param_type, (CStatement*, Count))                                   \
    X(State, execute_prepared_streaming, (CStatement*, CResult*))                 \
    X(void, destroy_prepare, (CStatement**))                                      \
    X(const char*, result_error, (CResult*))                                      \
    X(Count, rows_changed, (CResult*))                                            \
    X(CChunk*, fetch_chunk, (CResult))                                            \
    X(void, destroy_result, (CResult*))                                           \
    X(Count, data_chunk_get_size, (CChunk*))                                      \
    X(void, data_chunk_set_size, (CChunk*, Count))                                \
    X(Count, data_chunk_get_column_count, (CChunk*))                              \
    X(CVector*, data_chunk_get_vector, (CChunk*, Count))                          \
    X(void, destroy_data_chunk, (CChunk**))                                       \
    X(void*, vector_get_data, (CVector*))                                         \
    X(std::uint64_t*, vector_get_validity, (CVector*))                            \
    X(void, vector_ensure_validity_writable, (CVector*))                          \
    X(CType*, create_logical_type, (TypeId))                                      \
    X(CType*, create_decimal_type, (std::uint8_t, std::uint8_t))                  \
    X(void, destroy_logical_type, (CType**))                                      \
    X(std::int64_t, get_int64, (CValue*))                                         \
    X(void, destroy_value, (CValue**))                                            \
    X(CFunction*, create_table_function, ())                                      \
    X(void, table_function_set_name, (CFunction*, const char*))                   \
    X(void, table_function_add_parameter, (CFunction*, CType*))                   \
    X(void, table_function_set_bind, (CFunction*, void (*)(CCall*)))              \
    X(void, table_function_set_init, (CFunction*, void (*)(CCall*)))              \
    X(void, table_function_set_function, (CFunction*, void (*)(CCall*, CChunk*))) \
    X(State, register_table_function, (CConnection*, CFunction*))                 \
    X(void, destroy_table_function, (CFunction**))                                \
    X(CValue*, bind_get_parameter, (CCall*, Count))                               \
    X(void, bind_add_result_column, (CCall*, const char*, CType*))                \
    X(void, bind_set_bind_data, (CCall*, void*, void (*)(void*)))                 \
    X(void, bind_set_error, (CCall*, const char*))                                \
    X(void, init_set_init_data, (CCall*, void*, void (*)(void*)))                 \
    X(void*, function_get_bind_data, (CCall*))                                    \
    X(void*, function_get_init_data, (CCall*))

/// What librowhaul_duckdb.so gives out. Only that links DuckDB.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration.
#define ROWHAUL_MEMBER(Returned, name, parameters) Returned(*name) parameters;
    ROWHAUL_DUCKDB_FUNCTIONS(ROWHAUL_MEMBER)
#undef ROWHAUL_MEMBER
};

}  // namespace rowhaul::duckdb
