#pragma once

#include <cstddef>

#include "data/arrow/abi.hpp"

// The boundary of the module that links Arrow. Only C crosses it.

extern "C" {

enum RowhaulContainer { rowhaul_parquet, rowhaul_arrow_ipc };

struct RowhaulReadRequest {
    RowhaulContainer container;
    /// Of a regular file. The module takes a copy of it.
    int descriptor;
    /// The stream has at least these, in the file's order. Null for all.
    const std::size_t* columns;
    std::size_t column_count;
    std::size_t batch_rows;
    std::size_t batch_bytes;
};

struct RowhaulSink {
    void* context;
    /// False if the bytes could not be taken.
    bool (*write)(void* context, const char* bytes, std::size_t size);
};

struct RowhaulFileWriter;

/// A function that returns text has failed. The text lasts until the thread's next call.
struct RowhaulArrowModule {
    /// `rows` becomes -1 if the file does not say.
    const char* (*read)(const RowhaulReadRequest* request, ArrowArrayStream* out,
                        std::int64_t* rows);

    const char* (*start)(RowhaulContainer container, ArrowSchema* schema, RowhaulSink sink,
                         RowhaulFileWriter** out);
    const char* (*write)(RowhaulFileWriter* writer, ArrowArray* batch);
    const char* (*finish)(RowhaulFileWriter* writer);
    /// Writes nothing more.
    void (*drop)(RowhaulFileWriter* writer);
};

/// The number in its name changes with anything above.
[[gnu::visibility("default")]] extern const RowhaulArrowModule rowhaul_arrow_module_1;
}
