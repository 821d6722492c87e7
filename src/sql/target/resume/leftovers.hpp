#pragma once

#include "sql/target/sql_target.hpp"

namespace rowhaul {

std::shared_ptr<ResumableTarget> resumable_part(SqlTarget& target);

}  // namespace rowhaul
