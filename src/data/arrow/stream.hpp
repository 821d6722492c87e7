#pragma once

#include <functional>
#include <optional>

#include "data/arrow/abi.hpp"

// Arrow's C streams, with exceptions in place of their error codes.

namespace rowhaul::bridge {

/// Gives nothing at the end.
using NextArray = std::function<std::optional<Owned<ArrowArray>>()>;

Owned<ArrowSchema> schema_of(ArrowArrayStream& stream);
std::optional<Owned<ArrowArray>> next_array_of(ArrowArrayStream& stream);

/// What the functions throw, the consumer gets as the stream's error.
Owned<ArrowArrayStream> make_stream(std::function<Owned<ArrowSchema>()> schema, NextArray next);

}  // namespace rowhaul::bridge
