#pragma once

#include "engine/budget.hpp"
#include "engine/sessions.hpp"
#include "rowhaul/select.hpp"

namespace rowhaul {

/// Ranges of the query's `split_by` that together hold each of its rows once.
std::vector<Selection> ranges_of(Connection& source, const Query& query, const Budget& budget);

/// Gives the ranges' batches as they come. Stop the sessions before dropping it early.
std::unique_ptr<Reader> read_ranges(Sessions& sessions, Connections readers,
                                    std::vector<Selection> ranges, BatchLimits limits);

}  // namespace rowhaul
