#pragma once

#include "pipeline/inspector.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Another load could have planned one of the names of the new tables' indexes and keys too.
bool has_common_names(const Plan& plan);
/// Throws a passing fault if one has taken such a name, so that the next attempt chooses another.
void require_free_names(Connection& target, const PlanInput& input, const Plan& plan);

}  // namespace rowhaul
