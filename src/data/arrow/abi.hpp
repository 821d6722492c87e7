#pragma once

#include <cstdint>

// The Arrow C data and stream interfaces. Their specification fixes the layouts, and the guards by
// which they coexist with another library's copy.

extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char* format;
    const char* name;
    const char* metadata;
    std::int64_t flags;
    std::int64_t n_children;
    ArrowSchema** children;
    ArrowSchema* dictionary;
    void (*release)(ArrowSchema*);
    void* private_data;
};

struct ArrowArray {
    std::int64_t length;
    std::int64_t null_count;
    std::int64_t offset;
    std::int64_t n_buffers;
    std::int64_t n_children;
    const void** buffers;
    ArrowArray** children;
    ArrowArray* dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
    int (*get_next)(ArrowArrayStream*, ArrowArray* out);
    const char* (*get_last_error)(ArrowArrayStream*);
    void (*release)(ArrowArrayStream*);
    void* private_data;
};

#endif
}

namespace rowhaul::bridge {

/// One of the three structures, which is released unless a consumer has moved it out.
template <class Structure>
struct Owned : Structure {
    Owned() : Structure{} {}
    Owned(Owned&& other) noexcept : Structure(other) { other.release = nullptr; }
    ~Owned() {
        if (this->release != nullptr) this->release(this);
    }
};

/// A view of a schema or array, which stays with its owner.
template <class Structure>
Owned<Structure> borrowed(const Owned<Structure>& lent) {
    Owned<Structure> view;
    static_cast<Structure&>(view) = lent;
    view.release = [](Structure* released) { released->release = nullptr; };
    return view;
}

/// Hands a structure to a consumer.
template <class Structure>
void move_to(Structure* out, Owned<Structure> given) {
    *out = given;
    given.release = nullptr;
}

}  // namespace rowhaul::bridge
