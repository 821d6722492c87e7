#pragma once

#include "sql/target/sql_target.hpp"

namespace rowhaul {

std::shared_ptr<RepairTarget> repair_part(SqlTarget& target);

}  // namespace rowhaul
