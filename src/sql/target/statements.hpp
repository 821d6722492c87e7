#pragma once

#include "sql/target/sql_target.hpp"

namespace rowhaul {

std::shared_ptr<StatementTarget> statement_part(SqlTarget& target);

}  // namespace rowhaul
