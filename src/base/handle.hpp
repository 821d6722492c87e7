#pragma once

#include <memory>

namespace rowhaul {

template <auto release>
struct Releaser {
    void operator()(auto* handle) const { release(handle); }
};

/// Owns a C library's handle.
template <class T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

}  // namespace rowhaul
