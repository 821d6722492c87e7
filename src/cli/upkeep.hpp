#pragma once

#include "rowhaul/upkeep.hpp"

namespace rowhaul::cli {

void show_cursors(const UpkeepRequest& request, bool as_json);
void show_leftovers(const UpkeepRequest& request, bool as_json);

}  // namespace rowhaul::cli
