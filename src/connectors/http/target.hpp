#pragma once

#include "pipeline/encoded/encoded_target.hpp"

namespace rowhaul::http {

std::shared_ptr<EncodedTarget> open_target(const JobSpec& job);

}  // namespace rowhaul::http
