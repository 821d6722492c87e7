#pragma once

#include <string_view>

#include "data/expressions/sql_tokens.hpp"
#include "data/schema.hpp"

namespace rowhaul {

/// Recognises, in a column's default as SQL, the forms that every database can express.
Default parse_default(std::string_view expression, const SqlSyntax& syntax);

}  // namespace rowhaul
