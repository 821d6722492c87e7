#pragma once

#include "data/batch.hpp"

namespace rowhaul {

/// A quick look at a whole column. If true, `check_for` would object to none of its values; false
/// says nothing.
bool plainly_fits(const Type& type, const Values& values);

}  // namespace rowhaul
