#pragma once

#include "api/scan.hpp"
#include "pipeline/script/spool.hpp"

namespace rowhaul::js {

/// All the rows that a script has returned.
struct Output {
    /// First those that it was given, in their order, and then those that it added.
    std::vector<OutputColumn> columns;
    /// The places of the columns that some row has, in the order in which they first came.
    std::vector<std::size_t> present;
    Spool spool;
    std::uint64_t rows = 0;
    /// Some call gave an array, if only an empty one.
    bool returned = false;
};

/// One column to read, with its `OutputColumn::new_type`.
struct OutputChoice {
    std::size_t column;
    std::optional<Type> new_type;
};

std::unique_ptr<Reader> open_reader(std::shared_ptr<const Output> output,
                                    std::vector<OutputChoice> choices);

}  // namespace rowhaul::js
