#include "data/arrow/stream.hpp"

#include <system_error>

#include "base/fail.hpp"

namespace rowhaul::bridge {
namespace {

void check_stream(ArrowArrayStream& stream, int result) {
    if (result == 0) return;
    const char* const message = stream.get_last_error(&stream);
    fail("{}", message != nullptr ? message : std::generic_category().message(result));
}

struct StreamParts {
    static StreamParts& of(ArrowArrayStream* stream) {
        return *static_cast<StreamParts*>(stream->private_data);
    }

    template <class Action>
    int guarded(const Action& action) noexcept {
        try {
            action(*this);
            return 0;
        } catch (const std::exception& fault) {
            error = fault.what();
            return EIO;
        }
    }

    std::function<Owned<ArrowSchema>()> schema;
    NextArray next;
    std::string error;
};

}  // namespace

Owned<ArrowSchema> schema_of(ArrowArrayStream& stream) {
    Owned<ArrowSchema> schema;
    check_stream(stream, stream.get_schema(&stream, &schema));
    return schema;
}

std::optional<Owned<ArrowArray>> next_array_of(ArrowArrayStream& stream) {
    Owned<ArrowArray> array;
    check_stream(stream, stream.get_next(&stream, &array));
    if (array.release == nullptr) return std::nullopt;
    return array;
}

Owned<ArrowArrayStream> make_stream(std::function<Owned<ArrowSchema>()> schema, NextArray next) {
    Owned<ArrowArrayStream> stream;
    stream.private_data = new StreamParts{std::move(schema), std::move(next)};
    stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
        return StreamParts::of(self).guarded(
            [&](StreamParts& parts) { move_to(out, parts.schema()); });
    };
    stream.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
        return StreamParts::of(self).guarded(
            [&](StreamParts& parts) { move_to(out, parts.next().value_or(Owned<ArrowArray>())); });
    };
    stream.get_last_error = [](ArrowArrayStream* self) {
        return StreamParts::of(self).error.c_str();
    };
    stream.release = [](ArrowArrayStream* self) {
        delete &StreamParts::of(self);
        self->release = nullptr;
    };
    return stream;
}

}  // namespace rowhaul::bridge
