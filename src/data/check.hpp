#pragma once

#include "data/text_form.hpp"

// Servers round, pad and cut values without an error, so each value is checked before it is sent.

namespace rowhaul {

using ValueCheck = ValueError (*)(const Type& type, const Values& values, std::size_t row);

/// Tests that a column of `type` keeps a value exactly. Null if it keeps them all.
ValueCheck check_for(const Type& type);
/// Whether `wide` keeps every value of `narrow`, which travels in the same form.
bool holds(const Type& wide, const Type& narrow);

}  // namespace rowhaul
