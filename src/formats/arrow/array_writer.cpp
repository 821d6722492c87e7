#include "formats/arrow/array_writer.hpp"

#include "base/fail.hpp"

namespace rowhaul::columnar {

ArrayWriter::ArrayWriter(RowhaulContainer container, bridge::Owned<ArrowSchema> schema,
                         ByteSink sink)
    : sink_(std::move(sink)) {
    check(module_.start(container, &schema, {this, take_bytes}, &writer_));
}

bool ArrayWriter::take_bytes(void* context, const char* bytes, std::size_t size) {
    auto& self = *static_cast<ArrayWriter*>(context);
    try {
        if (!self.sink_fault_) self.sink_({bytes, size});
    } catch (...) {
        self.sink_fault_ = std::current_exception();
    }
    return !self.sink_fault_;
}

void ArrayWriter::check(const char* failure) const {
    if (sink_fault_) std::rethrow_exception(sink_fault_);
    if (failure != nullptr) fail("{}", failure);
}

}  // namespace rowhaul::columnar
