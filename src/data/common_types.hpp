#pragma once

#include "data/type.hpp"

namespace rowhaul {

/// What a type's name means in most databases. Of Kind::dynamic if it means nothing.
Type common_type(const std::string& spelling);

}  // namespace rowhaul
