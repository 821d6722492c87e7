#pragma once

#include <string_view>

#include "core/schema.hpp"
#include "core/sql_tokens.hpp"

namespace rowhaul {

/// Recognises, in a column's default as SQL, the forms that every database can express.
Default parse_default(std::string_view expression, const SqlSyntax& syntax);

}  // namespace rowhaul
