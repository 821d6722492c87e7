#pragma once

#include "pipeline/budget.hpp"
#include "pipeline/sessions.hpp"
#include "rowhaul/select.hpp"

namespace rowhaul {

/// Ranges of the query's `split_by` that together hold each of its rows once.
std::vector<Scan> ranges_of(Source& source, const Query& query, const Budget& budget);

/// Gives the ranges' batches as they come. Stop the sessions before dropping it early.
std::unique_ptr<Reader> read_ranges(Sessions& sessions, Sources readers, std::vector<Scan> ranges,
                                    BatchLimits limits);

}  // namespace rowhaul
