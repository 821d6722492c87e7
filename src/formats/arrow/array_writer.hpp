#pragma once

#include <exception>

#include "api/format.hpp"
#include "formats/arrow/library.hpp"

namespace rowhaul::columnar {

/// Turns Arrow's record batches into the bytes of a file.
class ArrayWriter {
public:
    ArrayWriter(RowhaulContainer container, bridge::Owned<ArrowSchema> schema, ByteSink sink);
    ArrayWriter(const ArrayWriter&) = delete;
    ~ArrayWriter() { module_.drop(writer_); }

    void write(bridge::Owned<ArrowArray> array) { check(module_.write(writer_, &array)); }
    void finish() { check(module_.finish(writer_)); }

private:
    static bool take_bytes(void* context, const char* bytes, std::size_t size);
    void check(const char* failure) const;

    const RowhaulArrowModule& module_ = arrow_module();
    ByteSink sink_;
    std::exception_ptr sink_fault_;
    RowhaulFileWriter* writer_ = nullptr;
};

}  // namespace rowhaul::columnar
