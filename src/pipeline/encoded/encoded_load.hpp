#pragma once

#include "pipeline/encoded/file_state.hpp"

namespace rowhaul {

std::unique_ptr<Load> begin_encoded_load(Run& run, EncodedTarget& target, FileState& state);

}  // namespace rowhaul
