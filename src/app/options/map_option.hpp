#pragma once

#include "api/job.hpp"
#include "api/option.hpp"

namespace rowhaul::options {

Option map_option(std::vector<ColumnRule>& rules);

}  // namespace rowhaul::options
