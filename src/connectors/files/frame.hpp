#pragma once

#include <functional>
#include <stop_token>

#include "api/source.hpp"
#include "data/arrow/abi.hpp"

namespace rowhaul::files {

/// A table that the calling program hands over as Arrow's record batches.
struct Frame {
    /// How its rows are kept for a second reading.
    enum class Keeping {
        /// They are in memory anyway.
        held,
        /// In a temporary file, but only if their types depend on their values.
        if_needed,
        /// In a temporary file, before anything is written.
        at_once,
    };

    std::string name;
    Keeping keeping = Keeping::if_needed;
    bridge::Owned<ArrowSchema> schema;
    /// Gives nothing at the end. Throws if it is stopped.
    std::function<std::optional<bridge::Owned<ArrowArray>>(const std::stop_token&)> next;
};

/// A source that has this one table.
std::shared_ptr<SourceEndpoint> open_frame(Frame frame);

}  // namespace rowhaul::files
